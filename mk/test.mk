# tests/test_*.c are cmocka programs; tests/blackbox/ drives the real programs with pytest.

UNIT_TESTS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/test_*.c))
FAULTY_PROGRAMS := $(PROGRAMS:=-faulty)
PYTHON := PYTHONDONTWRITEBYTECODE=1 DOAD_BUILD=$(abspath $(BUILD)) DOAD_SANITIZE=$(SANITIZE) \
	tools/python

.PHONY: test test-programs test-unit test-blackbox test-gpu

test:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) test-programs
	@$(MAKE) --no-print-directory test-unit
	@$(MAKE) --no-print-directory test-blackbox

test-programs: all $(UNIT_TESTS) $(FAULTY_PROGRAMS)

# The CPU's stages are built for three instruction sets, and the first run has only the widest.
test-unit: $(UNIT_TESTS)
	@failed=; for test in $^; do $$test || failed="$$failed $$test"; done; \
		for simd in baseline avx2; do for test in stages search band; do \
		DOAD_SIMD=$$simd $(BUILD)/test_$$test || failed="$$failed $$test/$$simd"; done; done; \
		[ -z "$$failed" ] || { echo "Failed:$$failed" >&2; exit 1; }

test-blackbox: all $(FAULTY_PROGRAMS)
	$(PYTHON) -m pytest -q --tb=short -p no:cacheprovider tests/blackbox

test-gpu:
	@$(MAKE) $(IN_PARALLEL) CUDA=1 test-programs
	tests/gpu.sh $(BUILD)

$(BUILD)/test_%: $(BUILD)/obj/tests/test_%.c.o $(call objects,tests/support/*.c) $(BUILD)/libdoad.a
	$(LINK) $(RPATH) -o $@ $(inputs) $(LDLIBS) -lcmocka

# The same programs with an allocator that fails on request.
WRAPPED := malloc calloc realloc reallocarray aligned_alloc posix_memalign strdup strndup free \
	cJSON_ParseWithLengthOpts MHD_create_response_from_buffer
$(BUILD)/doad-faulty: $(call objects,daemon/*.c)
$(BUILD)/doactl-faulty: $(call objects,ctl/*.c)
$(FAULTY_PROGRAMS): $(BUILD)/obj/tests/faults/allocations.c.o $(BUILD)/libdoad.a
	$(LINK) $(RPATH) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $(inputs) $(LDLIBS)

# The live page in a headless Chromium. It leaves screenshots in build/screenshots.
.PHONY: test-page
test-page:
	@tools/install-packages build test page
	@$(MAKE) $(IN_PARALLEL) all
	PYTHONPATH=tests/blackbox $(PYTHON) -m pytest -q --tb=short -p no:cacheprovider tests/page
