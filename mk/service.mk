# The daemon's benchmarks, its soak test, and the tests that need root.

.PHONY: bench-load bench-page soak test-system
SOAK_FRAMES ?= 10000000

$(BUILD)/doad-load: $(call objects,bench/load/*.c) $(BUILD)/libdoad.a
	$(LINK) -o $@ $(inputs) $(LDLIBS)

# A copy of doad finds the plug-in that lies beside it.
$(BUILD)/unreliable/libdoad-cuda.so: $(call objects,tests/blackbox/*.c) $(BUILD)/libdoad.a $(BUILD)/doad
	install -D -t $(@D) $(BUILD)/doad
	$(LINK) -shared -o $@ $(inputs) $(LDLIBS) -Wl,--exclude-libs,ALL

test-programs test-blackbox test-system: $(BUILD)/doad-load $(BUILD)/unreliable/libdoad-cuda.so

$(BUILD)/test_tally: $(call objects,daemon/tally.c)
$(BUILD)/test_raw: $(call objects,daemon/raw.c daemon/parcel.c daemon/budget.c)

bench-load: all $(BUILD)/doad-load
	$(BUILD)/doad-load $(LOAD_OPTIONS)

bench-page: all
	PYTHONPATH=tests/blackbox $(PYTHON) bench/viewer_cost.py

soak: all
	@tools/install-packages test
	PYTHONPATH=tests/blackbox $(PYTHON) tests/soak.py $(SOAK_FRAMES)

# Boots a systemd and makes network namespaces, both of its own.
test-system: all
	@tools/install-packages test system
	PYTHONPATH=tests/blackbox $(PYTHON) -m pytest -q --tb=short -p no:cacheprovider tests/system
