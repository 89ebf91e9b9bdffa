#include "cuda/library.h"

/* cuSOLVER's batched Jacobi stops at this size. The general solver wants up to a megabyte of
 * workspace for each matrix, however small, so it gets few at a time. */
enum { LARGEST_JACOBI = 32, MOST_JACOBI_MATRICES = 32768, MOST_GENERAL_MATRICES = 128 };

static bool library_check(int status, const char *call, doa_error *error) {
    return status == 0 ||
           error_set(error, ERROR_SYSTEM, "the GPU failed in %s, with status %d", call, status);
}

#define CALL(function, ...) library_check((int)function(__VA_ARGS__), #function, error)

bool cuda_library_open_blas(cuda_library *self, doa_error *error) {
    return self->blas != NULL ||
           (CALL(cublasCreate, &self->blas) && CALL(cublasSetStream, self->blas, self->stream));
}

/* cuBLAS reads a segment's rows as the columns of A, and A^H A by columns is our matrix by rows. */
bool cuda_library_covariance(cuda_library *self, const device_batch *work, doa_error *error) {
    const cuComplex one = {1, 0};
    const cuComplex zero = {0, 0};
    const cuComplex *samples = (const cuComplex *)work->batch.values;
    int size = work->model.elements;
    int length = work->batch.segment_length;
    long long stride = (long long)size * length;
    return cuda_library_open_blas(self, error) &&
           CALL(cublasCgemmStridedBatched, self->blas, CUBLAS_OP_C, CUBLAS_OP_N, size, size, length,
                &one, samples, length, stride, samples, length, stride, &zero,
                (cuComplex *)work->partials, size, (long long)size * size,
                work->batch.segment_count);
}

static bool open_solver(cuda_library *self, doa_error *error) {
    return self->parameters != NULL || (CALL(cusolverDnCreate, &self->solver) &&
                                        CALL(cusolverDnSetStream, self->solver, self->stream) &&
                                        CALL(cusolverDnCreateSyevjInfo, &self->jacobi) &&
                                        CALL(cusolverDnCreateParams, &self->parameters));
}

static bool solve_by_jacobi(cuda_library *self, const library_batch *listed, int size,
                            doa_error *error) {
    cuComplex *matrices = (cuComplex *)listed->matrices;
    int length = 0;
    return CALL(cusolverDnCheevjBatched_bufferSize, self->solver, CUSOLVER_EIG_MODE_VECTOR,
                CUBLAS_FILL_MODE_UPPER, size, matrices, size, listed->values, &length, self->jacobi,
                listed->count) &&
           cuda_reserve(&self->workspace, sizeof(cuComplex) * length, error) &&
           CALL(cusolverDnCheevjBatched, self->solver, CUSOLVER_EIG_MODE_VECTOR,
                CUBLAS_FILL_MODE_UPPER, size, matrices, size, listed->values,
                (cuComplex *)self->workspace.data, length, listed->failures, self->jacobi,
                listed->count);
}

/* Before CUDA 12.6.2 the general solver takes one matrix at a time. */
#if CUSOLVER_VERSION >= 11701
#define GENERAL_AT_ONCE MOST_GENERAL_MATRICES
#define CALL_GENERAL(suffix, count, ...) CALL(cusolverDnXsyevBatched##suffix, __VA_ARGS__, count)
#else
#define GENERAL_AT_ONCE 1
#define CALL_GENERAL(suffix, count, ...) CALL(cusolverDnXsyevd##suffix, __VA_ARGS__)
#endif

static bool solve_in_general(cuda_library *self, const library_batch *listed, int size,
                             doa_error *error) {
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    return CALL_GENERAL(_bufferSize, listed->count, self->solver, self->parameters,
                        CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_UPPER, size, CUDA_C_32F,
                        listed->matrices, size, CUDA_R_32F, listed->values, CUDA_C_32F,
                        &device_bytes, &host_bytes) &&
           cuda_reserve(&self->workspace, device_bytes, error) &&
           (work_reserve(&self->host_workspace, host_bytes) || error_no_memory(error)) &&
           CALL_GENERAL(, listed->count, self->solver, self->parameters, CUSOLVER_EIG_MODE_VECTOR,
                        CUBLAS_FILL_MODE_UPPER, size, CUDA_C_32F, listed->matrices, size,
                        CUDA_R_32F, listed->values, CUDA_C_32F, self->workspace.data, device_bytes,
                        self->host_workspace.data, host_bytes, listed->failures);
}

static size_t lay_out_problems(const cuda_buffer *memory, library_batch *listed, size_t size) {
    size_t used = 0;
    listed->matrices = cuda_carve(memory, &used, sizeof(complex32) * listed->count * size * size);
    listed->values = cuda_carve(memory, &used, sizeof(float) * listed->count * size);
    listed->failures = cuda_carve(memory, &used, sizeof(int) * listed->count);
    return used;
}

bool cuda_library_solve(cuda_library *self, const device_batch *work, const int *frames, int count,
                        doa_error *error) {
    int size = work->model.size;
    int at_once = size <= LARGEST_JACOBI ? MOST_JACOBI_MATRICES : GENERAL_AT_ONCE;
    for (int first = 0; first < count; first += at_once) {
        library_batch listed = {.count = min_int(at_once, count - first), .frames = frames + first};
        if (!open_solver(self, error) ||
            !cuda_reserve(&self->problems, lay_out_problems(&self->problems, &listed, size),
                          error)) {
            return false;
        }
        lay_out_problems(&self->problems, &listed, size);
        launch_library_input(work, &listed);
        if (!(size <= LARGEST_JACOBI ? solve_by_jacobi : solve_in_general)(self, &listed, size,
                                                                           error)) {
            return false;
        }
        launch_library_output(work, &listed);
    }
    return true;
}

void cuda_library_close(cuda_library *self) {
    if (self->parameters != NULL) {
        cusolverDnDestroyParams(self->parameters);
    }
    if (self->jacobi != NULL) {
        cusolverDnDestroySyevjInfo(self->jacobi);
    }
    if (self->solver != NULL) {
        cusolverDnDestroy(self->solver);
    }
    if (self->blas != NULL) {
        cublasDestroy(self->blas);
    }
    cuda_release(&self->problems);
    cuda_release(&self->workspace);
    free(self->host_workspace.data);
}
