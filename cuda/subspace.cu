/* A block solves one frame. Its first warp is the team, and all its threads multiply. */
#include "cuda/pitch.cuh"
#include "dsp/subspace/lanczos.h"

enum { MOST_SOLVER_THREADS = 512, THREADS_TO_FILL_DEVICE = 8192 };

/* The product's rows are shared out in up to this many slices, each summed by its own threads. */
PORTABLE int most_slices(int pitch) {
    return pitch == LANES ? 1 : max_int(min_int(pitch / 16, MOST_SOLVER_THREADS / pitch), 1);
}

__host__ __device__ size_t subspace_workspace_bytes(const array_model *model) {
    int extra_floats = 2 * model->pitch * (most_slices(model->pitch) - 1);
    return subspace_bytes(model) + sizeof(float) * (lanczos_scratch_floats(model) + extra_floats);
}

TEAM int slices_in_block(int pitch) {
    return pitch == LANES ? 1 : max((int)blockDim.x / pitch, 1);
}

/* One column's share of a group of rows. The operand's padding cancels the rows past the edge. */
template <int ROWS>
TEAM complex32 add_rows(complex32 sum, const float2 *column, int first, const array_model *model,
                        const float *operand) {
    float2 entries[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        entries[r] = column[min(first + r, model->size - 1) * model->size];
    }
#pragma unroll
    for (int r = 0; r < ROWS; r += 4) {
        float4 re = *(const float4 *)(operand + first + r);
        float4 im = *(const float4 *)(operand + model->pitch + first + r);
        sum = complex_add_dot(sum, complex_of(entries[r].x, entries[r].y), complex_of(re.x, im.x));
        sum = complex_add_dot(sum, complex_of(entries[r + 1].x, entries[r + 1].y),
                              complex_of(re.y, im.y));
        sum = complex_add_dot(sum, complex_of(entries[r + 2].x, entries[r + 2].y),
                              complex_of(re.z, im.z));
        sum = complex_add_dot(sum, complex_of(entries[r + 3].x, entries[r + 3].y),
                              complex_of(re.w, im.w));
    }
    return sum;
}

/* Sums the rows' conjugates, each times its operand, so that neighbouring threads read neighbouring
 * entries. The first slice goes to `product` and the others to `extra`. */
template <int ROWS>
TEAM void multiply_slices(const array_model *model, const complex32 *matrix, const lanczos *solver,
                          float *extra) {
    int pitch = model->pitch;
    int slices = slices_in_block(pitch);
    int slice = threadIdx.x / pitch;
    float *out = slice == 0 ? solver->product : extra + 2 * pitch * (slice - 1);
    ROLLED
    for (int i = threadIdx.x - slice * pitch; i < pitch; i += MOST_SOLVER_THREADS) {
        const float2 *column = (const float2 *)matrix + min(i, model->size - 1);
        complex32 sum = complex_of(0, 0);
        ROLLED
        for (int first = slice * ROWS; first < model->size; first += slices * ROWS) {
            sum = add_rows<ROWS>(sum, column, first, model, solver->operand);
        }
        out[i] = sum.re;
        out[pitch + i] = sum.im;
    }
}

TEAM void add_slices(const array_model *model, float *product, const float *extra) {
    FOR_ELEMENTS (i, model) {
        complex_lanes sum = vector_load(product, model->pitch, i);
        for (int slice = 1; slice < slices_in_block(model->pitch); slice++) {
            sum = lanes_add_scaled(
                sum, 1, vector_load(extra + 2 * model->pitch * (slice - 1), model->pitch, i));
        }
        vector_store(product, model->pitch, i, sum);
    }
}

/* Copies the header, the weights and the eigenvectors. */
TEAM void publish(subspace *to, const subspace *from, const array_model *model) {
    int count =
        (int)((const float4 *)subspace_vector(from, model, from->vectors) - (const float4 *)from);
    ROLLED
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        ((float4 *)to)[i] = ((const float4 *)from)[i];
    }
}

template <int PITCH, bool IN_SHARED = true>
static __global__ void __launch_bounds__(PITCH == 32   ? 32
                                         : PITCH == 64 ? 256
                                                       : MOST_SOLVER_THREADS,
                                         1)
    subspace_kernel(const __grid_constant__ device_batch work, bool solve) {
    extern __shared__ __align__(64) char shared[];
    const array_model model = model_with_pitch<PITCH>(&work.model);
    char *workspace =
        IN_SHARED ? shared : work.workspaces + blockIdx.x * subspace_workspace_bytes(&model);
    subspace *signal = (subspace *)workspace;
    float *scratch = (float *)(workspace + subspace_bytes(&model));
    float *extra = scratch + lanczos_scratch_floats(&model);
    subspace_input in = input_of_frame(&work, blockIdx.x);

    bool in_team = PITCH == LANES || crew_team() == 0;
    if (in_team) {
        subspace_weigh(signal, &model, &in);
    }
    do {
        lanczos solver = lanczos_in(&model, scratch);
        while (__syncthreads_or(in_team && solve && lanczos_step(&solver, signal, &model))) {
            multiply_slices<PITCH == 32   ? 8
                            : PITCH == 64 ? 16
                                          : 32>(&model, subspace_matrix(signal, &in), &solver,
                                                extra);
            crew_sync();
            if (PITCH != LANES && in_team) {
                add_slices(&model, solver.product, extra);
            }
        }
    } while (__syncthreads_or(in_team && signal->solved &&
                              subspace_finish(signal, &model, &in, scratch)));
    publish(subspace_at(work.subspaces, &model, blockIdx.x), signal, &model);
}

cudaError_t subspace_prepare(size_t shared_bytes) {
    return allow_shared_bytes(subspace_kernel<32>, subspace_kernel<64>, subspace_kernel<0>,
                              shared_bytes);
}

void launch_subspace(const device_batch *work, bool solve) {
    const array_model *model = &work->model;
    int frames = work->batch.frame_count;
    /* Slices wait for the team most of the time, so in a large batch they would only hold
     * registers. */
    int slices = frames * model->pitch > THREADS_TO_FILL_DEVICE ? 1 : most_slices(model->pitch);
    int threads = min_int(model->pitch * slices, MOST_SOLVER_THREADS);
    if (work->workspaces == NULL) {
        FOR_PITCH(subspace_kernel,
                  model)<<<frames, threads, subspace_workspace_bytes(model), work->stream>>>(*work,
                                                                                             solve);
    } else {
        subspace_kernel<0, false><<<frames, threads, 0, work->stream>>>(*work, solve);
    }
}
