# tests/test_*.c are cmocka programs; the other tests drive the real programs from Python.

UNIT_TESTS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/test_*.c))
FAULTY_PROGRAMS := $(PROGRAMS:=-faulty)
UNRELIABLE_GPU := $(BUILD)/unreliable/libdoad-cuda.so
SOAK_FRAMES ?= 10000000

.PHONY: test test-programs test-unit test-blackbox test-gpu test-page test-gnuradio test-system soak

test:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) test-programs
	@$(MAKE) --no-print-directory test-unit
	@$(MAKE) --no-print-directory test-blackbox

test-programs: $(UNIT_TESTS)
test-programs test-blackbox: all examples $(FAULTY_PROGRAMS) $(UNRELIABLE_GPU) $(BUILD)/doad-load

# The CPU's stages are built for three instruction sets, and the first run has only the widest.
test-unit: $(UNIT_TESTS)
	@failed=; for test in $^; do $$test || failed="$$failed $$test"; done; \
		for simd in baseline avx2; do for test in stages search band; do \
		DOAD_SIMD=$$simd $(BUILD)/test_$$test || failed="$$failed $$test/$$simd"; done; done; \
		[ -z "$$failed" ] || { echo "Failed:$$failed" >&2; exit 1; }

test-blackbox:
	$(PYTEST) tests/blackbox

test-gpu:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) CUDA=1 test-programs
	tests/gpu.sh $(BUILD)
	DOAD_BACKEND=cuda $(PYTEST) tests/blackbox/test_library*.py tests/blackbox/test_shared_memory.py

# It leaves screenshots in build/screenshots.
test-page:
	@tools/install-packages build test page
	@$(MAKE) $(IN_PARALLEL) all
	$(PYTEST) tests/page

# GNU Radio is a large install, so `make test` leaves it out.
test-gnuradio:
	@tools/install-packages build test gnuradio
	@$(MAKE) $(IN_PARALLEL) all
	$(PYTEST) tests/blackbox/gnuradio_flowgraph.py

# Boots a systemd and makes network namespaces, both of its own.
test-system:
	@tools/install-packages build test system
	@$(MAKE) $(IN_PARALLEL) all $(UNRELIABLE_GPU)
	$(PYTEST) tests/system

soak:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) all
	$(PYTHON) tests/soak.py $(SOAK_FRAMES)

$(BUILD)/test_tally: $(call objects,daemon/tally.c)
$(BUILD)/test_raw: $(call objects,daemon/raw.c daemon/parcel.c)
$(BUILD)/test_%: $(BUILD)/obj/tests/test_%.c.o $(call objects,tests/support/*.c) $(BUILD)/libdoad.a
	$(LINK) $(RPATH) -o $@ $(inputs) $(READER_LDLIBS) $(LDLIBS) -lcmocka

# The same programs with an allocator that fails on request.
WRAPPED := malloc calloc realloc reallocarray aligned_alloc posix_memalign strdup strndup free \
	cJSON_ParseWithLengthOpts MHD_create_response_from_buffer
$(BUILD)/doad-faulty: $(call objects,daemon/*.c)
$(BUILD)/doactl-faulty: $(call objects,ctl/*.c)
$(FAULTY_PROGRAMS): $(BUILD)/obj/tests/faults/allocations.c.o $(BUILD)/libdoad.a
	$(LINK) $(RPATH) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $(inputs) $(CTL_LDLIBS) $(LDLIBS)

# A copy of doad finds the plug-in that lies beside it.
$(UNRELIABLE_GPU): $(call objects,tests/blackbox/unreliable_gpu.c) $(BUILD)/libdoad.a $(BUILD)/doad
	install -D -t $(@D) $(BUILD)/doad
	$(LINK) -shared -o $@ $(inputs) $(LDLIBS) -Wl,--exclude-libs,ALL
