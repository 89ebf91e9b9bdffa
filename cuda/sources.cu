/* A block finds one frame's sources. All its threads list the grid's minima, on coalesced loads,
 * and then its first warp is the team. */
#include "cuda/stages.h"
#include "dsp/music/sources.h"

enum { MOST_LISTING_WARPS = 16, WARPS_TO_FILL_DEVICE = 2048 };

static __global__ void __launch_bounds__(MOST_LISTING_WARPS *LANES)
    sources_kernel(const __grid_constant__ device_batch work) {
    extern __shared__ __align__(16) float scratch[];
    __shared__ int minimum_count;
    const array_model *model = &work.model;
    const subspace *signal = subspace_at(work.subspaces, model, blockIdx.x);
    const staged_frame *frame = &work.batch.frames[blockIdx.x];
    size_t cells = work.batch.most_cells;
    grid_minimum *minima = (grid_minimum *)work.minima + blockIdx.x * (size_t)most_minima(cells);

    if (threadIdx.x == 0) {
        minimum_count = 0;
    }
    __syncthreads();
    if (signal->count > 0) {
        search_grid grid = frame->grid;
        list_grid_minima(&grid, work.spectra + blockIdx.x * cells, threadIdx.x, blockDim.x, minima,
                         &minimum_count);
    }
    __syncthreads();

    batch_findings out = findings_of_frame(work.findings, model, blockIdx.x);
    if (!signal->solved) {
        if (threadIdx.x == 0) {
            out.summaries->source_count = FRAME_UNSOLVED;
        }
    } else if (threadIdx.x < LANES) {
        find_sources(model, frame, signal, minima, minimum_count, scratch, out);
    }
}

size_t sources_minima_bytes(int cells) {
    return sizeof(grid_minimum) * most_minima(cells);
}

void launch_sources(const device_batch *work, cudaStream_t stream) {
    int frames = work->batch.frame_count;
    int warps = min_int(min_int(blocks_for(work->batch.most_cells, LANES), MOST_LISTING_WARPS),
                        blocks_for(WARPS_TO_FILL_DEVICE, frames));
    sources_kernel<<<frames, warps * LANES, sources_scratch_bytes(&work->model), stream>>>(*work);
}
