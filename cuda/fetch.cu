/* Copies a small batch from mapped host memory. */
#include "cuda/stages.h"

enum { FETCH_THREADS = 128 };

static __global__ void fetch_kernel(const __grid_constant__ device_batch work, const uint4 *from,
                                    int count) {
    int i = blockIdx.x * FETCH_THREADS + threadIdx.x;
    if (i < count) {
        ((uint4 *)work.batch.frames)[i] = from[i];
    }
}

void launch_fetch(const device_batch *work, const void *mapped, size_t bytes) {
    int count = blocks_for(bytes, sizeof(uint4));
    fetch_kernel<<<blocks_for(count, FETCH_THREADS), FETCH_THREADS, 0, work->stream>>>(
        *work, (const uint4 *)mapped, count);
}
