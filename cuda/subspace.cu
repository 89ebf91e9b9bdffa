/* A block solves one frame. Its first warp is the team, and all its threads multiply. */
#include "cuda/stages.h"
#include "dsp/music/lanczos.h"

enum { MOST_SOLVER_THREADS = 512 };

/* The product's rows are shared out in slices, each summed by its own threads. */
PORTABLE int product_slices(const array_model *model) {
    int columns = round_up(model->size, 32);
    return max_int(min_int(model->size / 32, MOST_SOLVER_THREADS / columns), 1);
}

PORTABLE size_t workspace_bytes(const array_model *model) {
    return subspace_bytes(model) + sizeof(float) * (lanczos_scratch_floats(model) +
                                                    2 * model->pitch * (product_slices(model) - 1));
}

/* Sums the rows' conjugates, each times its operand, so that neighbouring threads read neighbouring
 * entries. The first slice goes to `product` and the others to `extra`. */
TEAM void multiply_slices(const array_model *model, const complex32 *matrix, const lanczos *solver,
                          float *extra) {
    int size = model->size;
    int pitch = model->pitch;
    int slices = product_slices(model);
    int columns = blockDim.x / slices;
    int slice = threadIdx.x / columns;
    float *out = slice == 0 ? solver->product : extra + 2 * pitch * (slice - 1);
    for (int i = threadIdx.x % columns; i < size; i += columns) {
        complex32 sum = complex_of(0, 0);
#pragma unroll 16
        for (int k = slice; k < size; k += slices) {
            float2 entry = __ldg((const float2 *)matrix + k * size + i);
            sum = complex_add_dot(sum, complex_of(entry.x, entry.y),
                                  complex_of(solver->operand[k], solver->operand[pitch + k]));
        }
        out[i] = sum.re;
        out[pitch + i] = sum.im;
    }
}

TEAM void add_slices(const array_model *model, float *product, const float *extra) {
    for (int slice = 1; slice < product_slices(model); slice++, extra += 2 * model->pitch) {
        vector_subtract(product, complex_of(-1, 0), extra, model->size, model->pitch);
    }
}

/* Copies the header, the weights and the counted vectors. */
TEAM void publish(subspace *to, const subspace *from, const array_model *model) {
    const float *end = subspace_vector(from, model, from->count);
    FOR_EACH(i, (int)((const float4 *)end - (const float4 *)from)) {
        ((float4 *)to)[i] = ((const float4 *)from)[i];
    }
}

template <bool IN_SHARED>
static __global__ void __launch_bounds__(MOST_SOLVER_THREADS)
    subspace_kernel(const __grid_constant__ device_batch work, bool solve) {
    extern __shared__ __align__(64) char shared[];
    const array_model *model = &work.model;
    char *workspace = IN_SHARED ? shared : work.workspaces + blockIdx.x * workspace_bytes(model);
    subspace *signal = (subspace *)workspace;
    float *scratch = (float *)(workspace + subspace_bytes(model));
    float *extra = scratch + lanczos_scratch_floats(model);
    subspace_input in = input_of_frame(&work, blockIdx.x);
    lanczos solver = lanczos_in(model, scratch);

    bool in_team = threadIdx.x < LANES;
    bool more = false;
    if (in_team) {
        subspace_weigh(signal, model, &in);
        more = solve && lanczos_begin(&solver, signal, model);
    }
    while (__syncthreads_or(more)) {
        multiply_slices(model, in.matrix, &solver, extra);
        __syncthreads();
        if (in_team) {
            add_slices(model, solver.product, extra);
            more = lanczos_step(&solver, signal, model);
        }
    }
    if (in_team) {
        if (signal->solved) {
            subspace_count(signal, model, &in, scratch);
        }
        publish(subspace_at(work.subspaces, model, blockIdx.x), signal, model);
    }
}

cudaError_t subspace_prepare(int device, size_t *shared_bytes) {
    int bytes = 0;
    cudaError_t status =
        cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    *shared_bytes = bytes;
    return status != cudaSuccess
               ? status
               : cudaFuncSetAttribute(subspace_kernel<true>,
                                      cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

size_t subspace_workspace_bytes(const array_model *model) {
    return workspace_bytes(model);
}

void launch_subspace(const device_batch *work, bool solve, cudaStream_t stream) {
    const array_model *model = &work->model;
    int threads =
        min_int(round_up(model->size, LANES) * product_slices(model), MOST_SOLVER_THREADS);
    int frames = work->batch.frame_count;
    if (work->workspaces == NULL) {
        subspace_kernel<true><<<frames, threads, workspace_bytes(model), stream>>>(*work, solve);
    } else {
        subspace_kernel<false><<<frames, threads, 0, stream>>>(*work, solve);
    }
}
