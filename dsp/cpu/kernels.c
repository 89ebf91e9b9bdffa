#define CPU_KERNELS cpu_kernels_baseline
#define CPU_KERNELS_NAME "baseline"
#include "dsp/cpu/stages.h"

#include <stdlib.h>

static const cpu_kernels *best = &cpu_kernels_baseline;

#ifdef __x86_64__
__attribute__((constructor)) static void choose_kernels(void) {
    __builtin_cpu_init();
    const char *limit = getenv("DOAD_SIMD");
    const cpu_kernels *wider[] = {&cpu_kernels_avx2, &cpu_kernels_avx512};
    bool runs[] = {__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"),
                   __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")};
    for (int i = 0; i < 2 && runs[i] && (limit == NULL || strcmp(limit, best->name) != 0); i++) {
        best = wider[i];
    }
}
#endif

const cpu_kernels *cpu_kernels_best(void) {
    return best;
}
