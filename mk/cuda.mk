# The CUDA back end is a plug-in, so that the programs also run where CUDA's libraries are absent.

# The second place is for `sudo make install`, whose PATH has no nvcc.
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc) nvcc)
CUDA ?= $(if $(and $(shell command -v $(NVCC)),$(wildcard cuda/*.cu)),1,0)
PLUGIN := $(BUILD)/libdoad-cuda.so

ifeq ($(CUDA),0)

.PHONY: no-plugin
all: no-plugin
no-plugin:
	@$(RM) $(PLUGIN)

else

CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
CUDA_LIBDIR := $(firstword $(wildcard $(CUDA_ROOT)/lib64) $(CUDA_ROOT)/lib)
CUDA_RPATH ?= -Wl,--disable-new-dtags,-rpath,$(CUDA_LIBDIR)
CUDA_CPPFLAGS := -idirafter $(CUDA_ROOT)/include
CUDA_LDLIBS := -lcusolver -lcublas -lcufft -lcudart_static -lstdc++ -ldl -lrt

ifndef CUDA_ARCHS
supported_archs := $(patsubst compute_%,%,$(shell $(NVCC) --list-gpu-arch))
local_archs := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
	tr -d . | sort -nu)
CUDA_ARCHS := $(or $(filter $(supported_archs),$(local_archs)),$(filter $(supported_archs),75 80 90))
endif

# The PTX of the last architecture serves newer GPUs.
GENCODE := $(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
NVCCFLAGS ?= -O3 -lineinfo
# Division and roots within 2 ulp keep NaN's meaning, and shorten the chains that a warp waits on.
override NVCCFLAGS += -prec-div=false -prec-sqrt=false -ftz=true
override NVCCFLAGS += -std=c++17 $(GENCODE) $(addprefix -Xcompiler ,-fPIC $(WARNINGS)) \
	$(if $(filter 1,$(WERROR)),-Werror all-warnings)
COMPILE_CUDA = $(NVCC) $(CPPFLAGS) $(NVCCFLAGS)
PLUGIN_OBJECTS := $(call objects,cuda/*.cu cuda/*.c)
cuda_flags = $(COMPILE_CUDA) $(CUDA_LDLIBS) $(PLUGIN_OBJECTS)

all: $(PLUGIN)

$(PLUGIN): $(PLUGIN_OBJECTS) $(BUILD)/libdoad.a
	$(LINK) -shared -o $@ $(inputs) -L$(CUDA_LIBDIR) $(CUDA_LDLIBS) $(LDLIBS) \
		-Wl,--exclude-libs,ALL,-z,defs $(CUDA_RPATH)

$(BUILD)/obj/cuda/%.c.o: cuda/%.c $(BUILD)/compile.flags $(BUILD)/cuda.flags
	@mkdir -p $(@D)
	$(COMPILE) $(CUDA_CPPFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/cuda.flags
	@mkdir -p $(@D)
	$(COMPILE_CUDA) -MMD -MP -c -o $@ $<

endif
