/* The stages that cuBLAS and cuSOLVER do. A handle is made at its first use, which takes a while.
 */
#ifndef CUDA_LIBRARY_H
#define CUDA_LIBRARY_H

#include "cuda/memory.h"
#include "cuda/stages.h"

#include <cublas_v2.h>
#include <cusolverDn.h>

typedef struct {
    cudaStream_t stream;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    syevjInfo_t jacobi;
    cusolverDnParams_t parameters;
    cuda_buffer problems, workspace;
    work_buffer host_workspace;
} cuda_library;

bool cuda_library_open_blas(cuda_library *self, doa_error *error);
bool cuda_library_covariance(cuda_library *self, const device_batch *work, doa_error *error);
/* Solves and counts the listed frames, which are weighed. The list is in mapped memory. */
bool cuda_library_solve(cuda_library *self, const device_batch *work, const int *frames, int count,
                        doa_error *error);
void cuda_library_close(cuda_library *self);

#endif
