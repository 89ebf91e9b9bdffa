/* Copies a small batch from mapped host memory. */
#include "cuda/stages.h"

enum { FETCH_THREADS = 128 };

static __global__ void fetch_kernel(uint4 *to, const uint4 *from, int count) {
    int i = blockIdx.x * FETCH_THREADS + threadIdx.x;
    if (i < count) {
        to[i] = from[i];
    }
}

void launch_fetch(void *to, const void *mapped, size_t bytes, cudaStream_t stream) {
    int count = blocks_for(bytes, sizeof(uint4));
    fetch_kernel<<<blocks_for(count, FETCH_THREADS), FETCH_THREADS, 0, stream>>>(
        (uint4 *)to, (const uint4 *)mapped, count);
}
