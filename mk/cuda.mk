# The CUDA back end is a plug-in, so that the programs also run where CUDA's libraries are absent.

# The second place is for `sudo make install`, whose PATH has no nvcc.
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc) nvcc)
PLUGIN := $(BUILD)/libdoad-cuda.so

# cusolverDnXsyevBatched came with CUDA 12.6 Update 2, and __grid_constant__ needs sm_70.
OLDEST_NVCC := 12.6.77
OLDEST_ARCH := 70

ifneq ($(CUDA),0)
ifneq ($(shell command -v $(NVCC)),)
nvcc_version := $(shell $(NVCC) --version | sed -n 's/.*release .*, V//p')
ifneq ($(shell printf '%s\n' $(OLDEST_NVCC) '$(nvcc_version)' | sort -V | head -1),$(OLDEST_NVCC))
cuda_obstacle := nvcc is version $(nvcc_version), and $(OLDEST_NVCC) or later is needed
else ifndef CUDA_ARCHS
supported_archs := $(shell $(NVCC) --list-gpu-arch | awk -F_ '$$2 + 0 >= $(OLDEST_ARCH) {print $$2}')
local_archs := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
	tr -d . | grep -x '[0-9][0-9]*' | sort -nu)
oldest_supported := $(shell printf '%s\n' $(supported_archs) | sort -n | head -1)
usual_archs := 75 80 $(if $(filter aarch64,$(shell uname -m)),87) 90
CUDA_ARCHS := $(or $(filter $(supported_archs),$(local_archs)),$(filter $(supported_archs),$(usual_archs)))
ifneq ($(and $(local_archs),$(shell [ '$(lastword $(local_archs))' -lt '$(oldest_supported)' ] 2>/dev/null && echo old)),)
cuda_obstacle := the GPU is sm_$(lastword $(local_archs)), and with this nvcc sm_$(oldest_supported) or later is needed
endif
endif
else
CUDA ?= 0
endif
endif

ifdef cuda_obstacle
ifeq ($(CUDA),1)
$(error The CUDA back end cannot be built: $(cuda_obstacle))
endif
$(info Building the CPU back end alone: $(cuda_obstacle))
CUDA := 0
endif
CUDA ?= 1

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
