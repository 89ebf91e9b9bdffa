# libdoad.so, and the Python package on it.

SONAME := libdoad.so.0
SHARED_LIBRARY := $(BUILD)/$(SONAME)
PYTHON_PACKAGE := $(BUILD)/python/doad
# pip names the Python that it runs on. The module then serves that version and later ones.
PYTHON_INCLUDE ?= $(shell python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
PYTHON_CPPFLAGS = -Iinclude -isystem $(PYTHON_INCLUDE)
PYTHON_FILES := $(patsubst %,$(BUILD)/%,$(wildcard python/doad/*.py* python/doad/py.typed))

.PHONY: library python
all: library python
library: $(BUILD)/libdoad.so
python: $(PYTHON_FILES) $(addprefix $(PYTHON_PACKAGE)/,_native.abi3.so $(SONAME))

# It stays loaded, like the plug-in, which it finds beside itself or in a folder there.
$(SHARED_LIBRARY): $(call objects,lib/*.c) $(BUILD)/libdoad.a lib/libdoad.map
	$(LINK) -shared -o $@ $(inputs) $(LDLIBS) -Wl,-soname,$(SONAME),-z,nodelete \
		-Wl,--version-script=lib/libdoad.map,--disable-new-dtags,-rpath,'$$ORIGIN:$$ORIGIN/libdoad0'

$(BUILD)/libdoad.so: $(SHARED_LIBRARY)
	ln -sf $(SONAME) $@

$(BUILD)/obj/python/%: private override CPPFLAGS += $(PYTHON_CPPFLAGS) -fvisibility=hidden
$(PYTHON_PACKAGE)/_native.abi3.so: $(call objects,python/native/*.c) $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $(inputs) $(SHARED_LIBRARY) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN'

$(PYTHON_FILES): $(BUILD)/%: %
	install -D -m 644 $< $@

$(PYTHON_PACKAGE)/libdoad%: $(BUILD)/libdoad%
	@mkdir -p $(@D)
	ln -sf ../../$(@F) $@

ifeq ($(CUDA),0)
.PHONY: no-python-plugin
python: no-python-plugin
no-python-plugin:
	@$(RM) $(PYTHON_PACKAGE)/$(notdir $(PLUGIN))
else
library: $(PLUGIN)
python: $(PYTHON_PACKAGE)/$(notdir $(PLUGIN))
endif
