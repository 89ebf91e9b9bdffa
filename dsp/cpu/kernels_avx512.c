#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC target("avx512f,avx512vl,avx512dq,fma")
#define LANES 16
#endif
#define CPU_KERNELS cpu_kernels_avx512
#define CPU_KERNELS_NAME "avx512"
#include "dsp/cpu/stages.h"
