/* The null spectrum on the search grid. A lane keeps up to PER_LANE elements of a steering vector
 * in registers. Up to 16 elements that is a whole direction; beyond, `sharing` lanes take a
 * direction together and sum their dot products by shuffles. */
#include "cuda/stages.h"
#include "dsp/music/cells.h"

/* The tile holds the subspace transposed: a row for each element, with a few vectors side by side.
 * Lanes read and write neighbouring rows, and the odd row length puts each in its own bank. */
enum { TILE_VECTORS = 4, TILE_ROW = TILE_VECTORS + 1 };
enum { MOST_SCAN_THREADS = 256, BLOCKS_TO_FILL_DEVICE = 2048 };

/* The weights go into the vectors, and rows past the last element are 0. */
TEAM void fill_tile(float2 *tile, int rows, const array_model *model, const subspace *signal,
                    int first_vector) {
    __syncthreads();
    for (int k = 0; k < min(TILE_VECTORS, signal->count - first_vector); k++) {
        const float *vector = subspace_vector(signal, model, first_vector + k);
        for (int i = threadIdx.x; i < rows; i += blockDim.x) {
            float2 entry = make_float2(0, 0);
            if (i < model->size) {
                float weight = subspace_weights(signal)[i];
                entry = make_float2(vector[i] * weight, vector[model->pitch + i] * weight);
            }
            tile[i * TILE_ROW + k] = entry;
        }
    }
    __syncthreads();
}

template <int PER_LANE>
TEAM void steer(const array_model *model, direction_lanes u, int part, int sharing,
                complex_lanes (&steering)[PER_LANE]) {
#pragma unroll
    for (int e = 0; e < PER_LANE; e++) {
        const float *x = model->positions + min(e * sharing + part, model->size - 1);
        steering[e] = lanes_phasor(u.x * __ldg(x) + u.y * __ldg(x + model->pitch) +
                                   u.z * __ldg(x + 2 * model->pitch));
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

/* The blocks of one frame, which differ in y, take turns along its cells. */
template <int PER_LANE>
static __global__ void __launch_bounds__(MOST_SCAN_THREADS)
    scan_kernel(const __grid_constant__ device_batch work, int sharing) {
    extern __shared__ float2 tile[];
    const array_model *model = &work.model;
    const subspace *signal = subspace_at(work.subspaces, model, blockIdx.x);
    const staged_frame frame = work.batch.frames[blockIdx.x];
    float *spectrum = work.spectra + (size_t)blockIdx.x * work.batch.most_cells;
    int count = signal->count;
    int cells = count > 0 ? grid_cells(&frame.grid) : 0;
    int per_turn = blockDim.x / sharing;
    int part = threadIdx.x % sharing;

    bool filled = false;
    for (int first = blockIdx.y * per_turn; first < cells; first += gridDim.y * per_turn) {
        int cell = first + threadIdx.x / sharing;
        int column = cell / frame.grid.elevations;
        complex_lanes steering[PER_LANE];
        steer(model,
              grid_directions(&frame.grid, column, cell - column * frame.grid.elevations,
                              frame.aperture),
              part, sharing, steering);
        float null = 1;
        for (int k = 0; k < count; k++) {
            if (k % TILE_VECTORS == 0 && !filled) {
                fill_tile(tile, PER_LANE * sharing, model, signal, k);
                filled = count <= TILE_VECTORS;
            }
            null -= power_along(tile + part * TILE_ROW + k % TILE_VECTORS, sharing, steering);
        }
        if (part == 0 && cell < cells) {
            spectrum[cell] = null;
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
    dim3 blocks(frames, min_int(blocks_for(lanes_needed, threads),
                                blocks_for(BLOCKS_TO_FILL_DEVICE, frames)));
    size_t tile_bytes = sizeof(float2) * PER_LANE * sharing * TILE_ROW;
    scan_kernel<PER_LANE><<<blocks, threads, tile_bytes, work->stream>>>(*work, sharing);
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
