/* The covariance on tensor cores. */
#ifndef CUDA_TENSOR_COVARIANCE_H
#define CUDA_TENSOR_COVARIANCE_H

#include "cuda/stages.h"

#ifdef __cplusplus
extern "C" {
#endif

bool tensor_cores_are_fast(int device);
/* Whether it beats the other ways for this batch, on a GPU where they are. */
bool tensor_covariance_suits(const device_batch *work);
void launch_tensor_covariance(const device_batch *work);

#ifdef __cplusplus
}
#endif

#endif
