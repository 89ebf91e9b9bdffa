/* It calls the driver by name, so that this program builds and runs without CUDA too. */
#include "bench/load/pinned_copy.h"

#include "core/clock.h"

#include <dlfcn.h>
#include <stdbool.h>

enum { COPY_BYTES = 64 << 20, COPIES = 32 };

#define DRIVER(name, ...) ((int (*)(__VA_ARGS__))dlsym(driver, #name))

double pinned_copy_rate(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    void *context = NULL;
    if (driver == NULL || DRIVER(cuInit, unsigned)(0) != 0 ||
        DRIVER(cuDevicePrimaryCtxRetain, void **, int)(&context, 0) != 0) {
        return 0;
    }
    void *host = NULL, *device = NULL;
    bool copies = DRIVER(cuCtxSetCurrent, void *)(context) == 0 &&
                  DRIVER(cuMemAllocHost_v2, void **, size_t)(&host, COPY_BYTES) == 0 &&
                  DRIVER(cuMemAlloc_v2, void **, size_t)(&device, COPY_BYTES) == 0;
    int64_t start_ns = 0;
    for (int i = -1; copies && i < COPIES; i++) {
        start_ns = i == 0 ? monotonic_ns() : start_ns;
        copies = DRIVER(cuMemcpyHtoD_v2, void *, void *, size_t)(device, host, COPY_BYTES) == 0;
    }
    double rate = copies ? (double)COPY_BYTES * COPIES / seconds_since(start_ns) : 0;
    DRIVER(cuDevicePrimaryCtxRelease_v2, int)(0); /* which frees both */
    return rate;
}
