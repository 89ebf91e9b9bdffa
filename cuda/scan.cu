/* The null spectrum on the search grid. A lane keeps up to PER_LANE elements of a steering vector
 * in registers. Up to 16 elements that is a whole direction; beyond, `sharing` lanes take a
 * direction together and sum their dot products by shuffles. */
#include "cuda/stages.h"
#include "dsp/music/cells.h"

/* The tile holds the subspace transposed: a row for each element, with a few vectors side by side.
 * Lanes read and write neighbouring rows, and the odd row length puts each in its own bank. */
enum { TILE_VECTORS = 4, TILE_ROW = TILE_VECTORS + 1 };
enum { MOST_SCAN_THREADS = 256, BLOCKS_TO_FILL_DEVICE = 1024, MOST_FRAMES_PER_BLOCK = 16 };

/* The weights go into the vectors, and rows past the last element are 0. */
TEAM void fill_tile(float2 *tile, int rows, const array_model *model, const subspace *signal,
                    int count, int first_vector) {
    const float *vectors = subspace_vector(signal, model, first_vector);
    int last = count - 1 - first_vector;
    __syncthreads();
    for (int i = threadIdx.x; i < rows; i += blockDim.x) {
        int element = min(i, model->size - 1);
        float weight = i < model->size ? subspace_weights(signal)[element] : 0;
        float2 entries[TILE_VECTORS];
#pragma unroll
        for (int k = 0; k < TILE_VECTORS; k++) {
            const float *entry = vectors + 2 * model->pitch * min(k, last) + element;
            entries[k] = make_float2(entry[0] * weight, entry[model->pitch] * weight);
        }
#pragma unroll
        for (int k = 0; k < TILE_VECTORS; k++) {
            tile[i * TILE_ROW + k] = entries[k];
        }
    }
    __syncthreads();
}

template <int PER_LANE>
TEAM void steer(const array_model *model, direction_lanes u, int part, int sharing,
                complex_lanes (&steering)[PER_LANE]) {
#pragma unroll
    for (int e = 0; e < PER_LANE; e++) {
        steering[e] = steering_toward(model, u, min(e * sharing + part, model->size - 1));
    }
}

template <int PER_LANE>
TEAM float power_along(const float2 *column, int sharing,
                       const complex_lanes (&steering)[PER_LANE]) {
    complex_lanes sum = complex_lanes_zero();
#pragma unroll
    for (int e = 0; e < PER_LANE; e++) {
        float2 entry = column[e * sharing * TILE_ROW];
        sum = lanes_add_dot(sum, complex_lanes_of(entry.x, entry.y), steering[e]);
    }
    for (int distance = sharing / 2; distance > 0; distance /= 2) {
        sum.re += __shfl_xor_sync(WHOLE_WARP, sum.re, distance);
        sum.im += __shfl_xor_sync(WHOLE_WARP, sum.im, distance);
    }
    return lanes_power(sum);
}

/* Takes a turn's cells through the tile, a few vectors at a time. */
template <int PER_LANE>
TEAM float null_of(float2 *tile, const array_model *model, const subspace *signal, int sharing,
                   const complex_lanes (&steering)[PER_LANE]) {
    float null = 1;
    int count = signal->count;
    FOR_ROLLED (k, count) {
        if (k % TILE_VECTORS == 0) {
            fill_tile(tile, PER_LANE * sharing, model, signal, count, k);
        }
        null -= power_along(tile + threadIdx.x % sharing * TILE_ROW + k % TILE_VECTORS, sharing,
                            steering);
    }
    return null;
}

/* A block takes a run of cells through a run of frames. A frame's grid follows from its carrier, so
 * the steering vectors are made again only when that changes. */
template <int PER_LANE>
static __global__ void __launch_bounds__(MOST_SCAN_THREADS)
    scan_kernel(const __grid_constant__ device_batch work, int sharing, int frames_per_block) {
    extern __shared__ float2 tile[];
    int first_cell = blockIdx.x * (blockDim.x / sharing);
    int cell = first_cell + threadIdx.x / sharing;
    int part = threadIdx.x % sharing;
    complex_lanes steering[PER_LANE];
    float steered_for = 0;

    int end = min((blockIdx.y + 1) * frames_per_block, work.batch.frame_count);
    for (int index = blockIdx.y * frames_per_block; index < end; index++) {
        const staged_frame *frame = &work.batch.frames[index];
        const subspace *signal = subspace_at(work.subspaces, &work.model, index);
        int cells = grid_cells(&frame->grid);
        if (first_cell >= cells || signal->count == 0) {
            continue;
        }
        if (frame->aperture != steered_for) {
            int column = cell / frame->grid.elevations;
            int row = cell - column * frame->grid.elevations;
            steered_for = frame->aperture;
            steer(&work.model, grid_directions(&frame->grid, column, row, steered_for), part,
                  sharing, steering);
        }
        float null = null_of(tile, &work.model, signal, sharing, steering);
        if (part == 0 && cell < cells) {
            work.spectra[(size_t)index * work.batch.most_cells + cell] = null;
        }
    }
}

template <int PER_LANE> static void launch_with(const device_batch *work) {
    int sharing = 1;
    while (sharing * PER_LANE < work->model.size) {
        sharing *= 2;
    }
    size_t lanes_needed = (size_t)work->batch.most_cells * sharing;
    int threads = min_int(blocks_for(lanes_needed, LANES), MOST_SCAN_THREADS / LANES) * LANES;
    int frames = work->batch.frame_count;
    int runs_of_cells = blocks_for(lanes_needed, threads);
    int frames_per_block =
        clamp((float)runs_of_cells * frames / BLOCKS_TO_FILL_DEVICE, 1, MOST_FRAMES_PER_BLOCK);
    dim3 blocks(runs_of_cells, blocks_for(frames, frames_per_block));
    size_t tile_bytes = sizeof(float2) * PER_LANE * sharing * TILE_ROW;
    scan_kernel<PER_LANE>
        <<<blocks, threads, tile_bytes, work->stream>>>(*work, sharing, frames_per_block);
}

void launch_scan(const device_batch *work) {
    if (work->model.size <= 8) {
        launch_with<8>(work);
    } else if (work->model.size <= 16 * LANES) {
        launch_with<16>(work);
    } else {
        launch_with<32>(work);
    }
}
