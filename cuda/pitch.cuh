/* Kernels that are built once more for each of the commonest row lengths. */
#ifndef CUDA_PITCH_CUH
#define CUDA_PITCH_CUH

#include "cuda/stages.h"

/* A copy of the model that tells the compiler its pitch, unless PITCH is 0. The loops over a vector
 * then go away, and a lone warp's speed depends on the number of its instructions. */
template <int PITCH>
static __device__ __forceinline__ array_model model_with_pitch(const array_model *model) {
    array_model known = *model;
    known.pitch = PITCH > 0 ? PITCH : known.pitch;
    return known;
}

/* Room for the kernels' own shared variables. */
enum { STATIC_SHARED_BYTES = 256 };

/* A kernel has to ask for more than 48 KB. */
template <typename Kernel>
static cudaError_t allow_shared_bytes(Kernel first, Kernel second, Kernel third, size_t bytes) {
    Kernel instances[] = {first, second, third};
    cudaError_t status = cudaSuccess;
    for (int i = 0; i < 3 && status == cudaSuccess; i++) {
        status = cudaFuncSetAttribute(instances[i], cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      (int)bytes);
    }
    return status;
}

/* The instance of a kernel template for a model's pitch. */
#define FOR_PITCH(kernel, model)                                                                   \
    ((model)->pitch == 32 ? kernel<32> : (model)->pitch == 64 ? kernel<64> : kernel<0>)

#endif
