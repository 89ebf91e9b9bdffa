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

/* The instance of a kernel template for a model's pitch. */
#define FOR_PITCH(kernel, model)                                                                   \
    ((model)->pitch == 32 ? kernel<32> : (model)->pitch == 64 ? kernel<64> : kernel<0>)

#endif
