#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC target("avx2,fma")
#define LANES 8
#endif
#define CPU_KERNELS cpu_kernels_avx2
#define CPU_KERNELS_NAME "avx2"
#include "dsp/cpu/stages.h"
