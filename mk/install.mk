PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),/etc,$(PREFIX)/etc)
UNITDIR ?= $(PREFIX)/lib/systemd/system
INSTALLED_CONFIG := $(DESTDIR)$(SYSCONFDIR)/doad/doad.json
COMPLETIONS := $(DESTDIR)$(PREFIX)/share/bash-completion/completions

# The programs and the library each get a plug-in, since a plug-in suits only its own build.
.PHONY: install
install: all
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(PROGRAMS)
ifeq ($(CUDA),0)
	$(RM) "$(DESTDIR)$(PREFIX)/lib/doad/$(notdir $(PLUGIN))" \
		"$(DESTDIR)$(PREFIX)/lib/libdoad0/$(notdir $(PLUGIN))"
else
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/doad" $(PLUGIN)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/libdoad0" $(PLUGIN)
endif
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib" $(SHARED_LIBRARY)
	ln -sf $(SONAME) "$(DESTDIR)$(PREFIX)/lib/libdoad.so"
	install -D -m 644 lib/doad.pc.in "$(DESTDIR)$(PREFIX)/lib/pkgconfig/doad.pc"
	sed -i 's#@PREFIX@#$(PREFIX)#; s#@VERSION@#$(VERSION)#' "$(DESTDIR)$(PREFIX)/lib/pkgconfig/doad.pc"
	install -D -m 644 -t "$(DESTDIR)$(UNITDIR)" systemd/*.service
	sed -i -E 's#/usr(/local)?/bin/doa#$(PREFIX)/bin/doa#g; s#/etc/doad#$(SYSCONFDIR)/doad#g' \
		$(patsubst systemd/%,"$(DESTDIR)$(UNITDIR)/%",$(wildcard systemd/*.service))
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doad/examples" config/examples/*.json
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" include/doad.h proto/doad_wire.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man1" man/*.1
	install -D -m 644 -t "$(COMPLETIONS)" completion/doactl
	ln -sf doactl "$(COMPLETIONS)/doad"
	[ -e "$(INSTALLED_CONFIG)" ] || install -D -m 644 config/doad.json "$(INSTALLED_CONFIG)"
