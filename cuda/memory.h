/* Device memory and pinned host memory that only grow, and CUDA's errors as ours. */
#ifndef CUDA_MEMORY_H
#define CUDA_MEMORY_H

#include "core/buffer.h"
#include "core/error.h"

#include <cuda_runtime_api.h>
#include <stdint.h>

typedef struct {
    char *data;
    size_t bytes;
    bool pinned; /* host memory that the device can read and write, or else device memory */
} cuda_buffer;

/* Turns a failure into an error that says what was being done. */
bool cuda_check(cudaError_t status, const char *doing, doa_error *error);

/* Does not keep the contents. */
bool cuda_reserve(cuda_buffer *self, size_t needed, doa_error *error);
void cuda_release(cuda_buffer *self);

/* Memory that is someone else's. */
bool cuda_is_device_memory(const void *memory, uint32_t device, doa_error *error);
bool cuda_download(void *to, const void *from, size_t bytes, cudaStream_t stream, doa_error *error);
bool cuda_pin(uint32_t device, void *memory, size_t bytes);
void cuda_unpin(uint32_t device, void *memory);

/* Hands out the next piece of a buffer. With no buffer yet, `used` still adds up the sizes. */
static inline void *cuda_carve(const cuda_buffer *self, size_t *used, size_t bytes) {
    const size_t alignment = 256;
    size_t at = *used;
    *used += (bytes + alignment - 1) / alignment * alignment;
    return *used <= self->bytes && self->data != NULL ? self->data + at : NULL;
}

#endif
