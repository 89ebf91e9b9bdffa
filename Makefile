VERSION := 0.1.0
BUILD ?= build
NVCC ?= nvcc
CUDA ?= $(if $(shell command -v $(NVCC)),1,0)
CUDA_ARCHS ?= 90

LIBRARIES := libzmq libcjson libsystemd openblas lapacke
CFLAGS ?= -O3 -g
override CPPFLAGS += -I. -D_GNU_SOURCE -DDOAD_VERSION='"$(VERSION)"' -MMD -MP \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
override CFLAGS += -std=gnu11 -Wall -Wextra -Wshadow -fPIC -pthread -fopenmp-simd -fno-math-errno \
	-fno-trapping-math
override LDFLAGS += -pthread -Wl,--as-needed,--disable-new-dtags,-rpath,'$$ORIGIN:$$ORIGIN/../lib/doad'
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm

objects = $(patsubst %,$(BUILD)/obj/%.o,$(wildcard $(1)))

all: $(BUILD)/doad $(BUILD)/doactl

$(BUILD)/libdoad.a: $(call objects,core/*.c proto/*.c dsp/*.c config/*.c engine/*.c)
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/doad: $(call objects,daemon/*.c) $(BUILD)/libdoad.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/doactl: $(call objects,ctl/*.c) $(BUILD)/libdoad.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/test_%: $(BUILD)/obj/tests/test_%.c.o $(call objects,tests/support/*.c) $(BUILD)/libdoad.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/obj/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
.SECONDARY:
