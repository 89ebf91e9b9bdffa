# make                doad, doactl, libdoad.so and python/doad in build/, with CUDA if nvcc is found
# make demo           streams a simulated scene through the daemon
# make examples       the example clients in C
# make test           the unit tests, then the real programs over real sockets
# make test-page      the live page in a headless Chromium
# make test-gpu       each kernel against the reference; needs a GPU
# make test-gnuradio  the example flowgraph, run by GNU Radio
# make test-system    under a real systemd and across network namespaces; needs root
# make soak           ten million good and bad frames, with reloads and reconnects
# make fuzz           libFuzzer on each parser, for a minute or as FUZZ_OPTIONS say
# make accuracy       a seeded Monte Carlo of errors, resolution and counting
# make bench          the speed figures; BENCH_BACKEND=cpu BENCH_THREADS=1 for one core
# make bench-load     only those of the daemon through ZeroMQ and shared memory; takes LOAD_OPTIONS
# make bench-peers    Python beside NumPy; with BENCH_BACKEND=cuda, beside PyTorch and JAX
# make bench-page     what a viewer of the live page costs
# make bench-tracking what the tracker costs; `make accuracy-tracking` compares it with Stone Soup
# make lint           the formatters' and linters' checks; `make format` mends the former
# make deb            Debian packages in build/; `make test-package` tries them in a fresh root
# make install        honours DESTDIR, PREFIX and SYSCONFDIR
#
# Options: CUDA=0, CUDA_ARCHS="80 90", BUILD=folder, WERROR=1, SANITIZE=address,undefined

VERSION := 0.2.0
BUILD ?= build

CFLAGS ?= -O3 -g
override CPPFLAGS += -I. -D_GNU_SOURCE -DDOAD_VERSION='"$(VERSION)"'
WARNINGS := -Wall -Wextra -Wshadow $(if $(filter 1,$(WERROR)),-Werror)
override CFLAGS += -std=gnu11 $(WARNINGS) -fPIC -pthread -fopenmp-simd -fno-math-errno \
	-fno-trapping-math
ifdef SANITIZE
override CFLAGS += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
# The engine finds the plug-in through this rpath, both in the build folder and once installed.
RPATH := -Wl,--disable-new-dtags,-rpath,'$$ORIGIN:$$ORIGIN/../lib/doad'
override LDLIBS += -lzmq -lcjson -lsystemd -lmicrohttpd -llapacke -lopenblas -lm
# For the programs that read recordings, which the daemon and the plug-in never do.
READER_LDLIBS := -lsndfile -lmatio -larchive -lz
CTL_LDLIBS := $(READER_LDLIBS) -lgps -lkissfft-float

COMPILE = $(CC) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
objects = $(patsubst %,$(BUILD)/obj/%.o,$(wildcard $(1)))
inputs = $(filter %.o,$^) $(filter %.a,$^)
# For a goal that may install packages first, and so builds in a second run of make.
IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
# Scripts and tests share the rig in tests/blackbox.
PYTHON := PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=tests/blackbox$${PYTHONPATH:+:$$PYTHONPATH} \
	DOAD_BUILD=$(abspath $(BUILD)) DOAD_SANITIZE=$(SANITIZE) tools/python
PYTEST := $(PYTHON) -m pytest -q --tb=short -p no:cacheprovider

LIBRARY_SOURCES := core/*.c proto/*.c proto/*/*.c dsp/*/*.c config/*.c engine/*.c net/*.c \
	client/*.c lib/*.c
PROGRAMS := $(BUILD)/doad $(BUILD)/doactl

.PHONY: all clean FORCE
all: $(PROGRAMS)

$(BUILD)/libdoad.a: $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/link.flags
	$(RM) $@ && $(AR) rcs $@ $(inputs)

$(BUILD)/doad: $(call objects,daemon/*.c) $(BUILD)/libdoad.a
	$(LINK) $(RPATH) -o $@ $(inputs) $(LDLIBS)

$(call objects,daemon/assets.c): $(wildcard page/*)

$(BUILD)/doactl: $(call objects,ctl/*.c) $(BUILD)/libdoad.a
	$(LINK) $(RPATH) -o $@ $(inputs) $(CTL_LDLIBS) $(LDLIBS)

$(BUILD)/obj/%.c.o: %.c $(BUILD)/compile.flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# Each of these files is rewritten when its text changes, which rebuilds what was made with it.
compile_flags = $(COMPILE)
link_flags = $(LINK) $(RPATH) $(CTL_LDLIBS) $(LDLIBS) \
	$(call objects,$(LIBRARY_SOURCES) daemon/*.c ctl/*.c)
$(BUILD)/%.flags: FORCE | $(BUILD)/obj
	$(file >$@.new,$($*_flags))
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/obj:
	@mkdir -p $@

clean:
	$(RM) -r $(BUILD)

include mk/cuda.mk mk/library.mk mk/test.mk mk/examples.mk mk/fuzz.mk mk/lint.mk mk/install.mk \
	mk/package.mk mk/bench.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

.SECONDARY:
.DELETE_ON_ERROR:
