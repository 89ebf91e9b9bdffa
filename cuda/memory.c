#include "cuda/memory.h"

bool cuda_check(cudaError_t status, const char *doing, doa_error *error) {
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError(); /* clears it, as the device can go on */
        return error_set(error, ERROR_NO_MEMORY, "the GPU is out of memory while %s", doing);
    }
    return status == cudaSuccess || error_set(error, ERROR_SYSTEM, "the GPU failed while %s: %s",
                                              doing, cudaGetErrorString(status));
}

bool cuda_reserve(cuda_buffer *self, size_t needed, doa_error *error) {
    if (self->data != NULL && needed <= self->bytes) {
        return true;
    }
    /* Each allocation stalls all streams, so the first is not a small one. */
    const size_t least_bytes = 1 << 20;
    size_t bytes = work_bytes_for(needed > least_bytes ? needed : least_bytes, self->bytes);
    void *data = NULL;
    cuda_release(self);
    cudaError_t status =
        self->pinned ? cudaHostAlloc(&data, bytes, cudaHostAllocMapped) : cudaMalloc(&data, bytes);
    if (!cuda_check(status, "making room for a batch", error)) {
        return false;
    }
    self->data = data;
    self->bytes = bytes;
    return true;
}

void cuda_release(cuda_buffer *self) {
    if (self->data != NULL) {
        (self->pinned ? cudaFreeHost : cudaFree)(self->data);
    }
    self->data = NULL;
    self->bytes = 0;
}

/* Clears the error of a call that leaves the device unharmed. */
static bool succeeded(cudaError_t status) {
    if (status != cudaSuccess) {
        cudaGetLastError();
    }
    return status == cudaSuccess;
}

bool cuda_is_device_memory(const void *memory, uint32_t device, doa_error *error) {
    struct cudaPointerAttributes found;
    if (!succeeded(cudaPointerGetAttributes(&found, memory)) ||
        (found.type != cudaMemoryTypeDevice && found.type != cudaMemoryTypeManaged)) {
        return error_set(error, ERROR_BAD_CONFIG, "the frames are not in a GPU's memory");
    }
    return found.type == cudaMemoryTypeManaged || found.device == (int)device ||
           error_set(error, ERROR_BAD_CONFIG, "the frames are on GPU %d, and `device` is %u",
                     found.device, device);
}

bool cuda_download(void *to, const void *from, size_t bytes, cudaStream_t stream,
                   doa_error *error) {
    static const char DOING[] = "reading frames";
    return cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), DOING, error) &&
           cuda_check(cudaStreamSynchronize(stream), DOING, error);
}

bool cuda_pin(uint32_t device, void *memory, size_t bytes) {
    return succeeded(cudaSetDevice((int)device)) &&
           succeeded(cudaHostRegister(memory, bytes, cudaHostRegisterPortable));
}

void cuda_unpin(uint32_t device, void *memory) {
    if (succeeded(cudaSetDevice((int)device))) {
        succeeded(cudaHostUnregister(memory));
    }
}
