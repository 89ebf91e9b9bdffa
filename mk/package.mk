# The Debian packages. dpkg-buildpackage writes into the tree and beside it, so it gets a copy.

PACKAGING := $(BUILD)/deb

.PHONY: deb test-package
deb:
	@tools/install-packages build package
	$(RM) -r $(PACKAGING) $(BUILD)/*.deb
	mkdir -p $(PACKAGING)/doad
	cp -a $(filter-out build $(firstword $(subst /, ,$(BUILD))),$(wildcard *)) $(PACKAGING)/doad
	cd $(PACKAGING)/doad && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	mv $(PACKAGING)/*doad_*.deb $(PACKAGING)/libdoad0_*.deb $(PACKAGING)/libdoad-dev_*.deb $(BUILD)
	@echo "Install it with: sudo apt install $$(realpath $(BUILD)/doad_*.deb)"

# Installs it in a fresh Debian root of its own, which needs root and a mirror.
test-package: deb
	@tools/install-packages test package-test
	$(PYTEST) tests/package
