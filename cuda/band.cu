/* The stages that only a wideband frame has, around cuFFT and the scan. */
#include "cuda/pitch.cuh"
#include "dsp/wideband/band_sources.h"
#include "dsp/wideband/bin_width.h"

enum { MOST_TEAMS = 16, GATHER_BINS = 32, GATHER_WINDOWS = 8 };

/* The lanes of a warp read neighbouring bins, and a block writes GATHER_WINDOWS windows of each. */
static __global__ void gather_kernel(const __grid_constant__ device_batch work) {
    __shared__ bin_moments moments[GATHER_WINDOWS][GATHER_BINS];
    const band_layout *band = &work.batch.band;
    int bin = blockIdx.x * GATHER_BINS + threadIdx.x;
    int element = blockIdx.y;
    bin_moments sum = {0, 0, 0};
    size_t row_windows = band->row_length / (band->fft_size / 2);
    int padded = work.batch.frames->segments * work.batch.segment_length;
    for (int window = threadIdx.y; bin < band->bins && window < padded; window += GATHER_WINDOWS) {
        const complex32 *fft = work.ffts + (element * row_windows + window) * band->fft_size;
        *bin_value(&work.batch, &work.model, bin, element, window) =
            window < band->windows ? windowed_bin(fft, band->fft_size, band->first_bin + bin, &sum)
                                   : complex_of(0, 0);
    }
    moments[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y == 0 && bin < band->bins) {
        for (int w = 1; w < GATHER_WINDOWS; w++) {
            moments_add(&sum, moments[w][threadIdx.x]);
        }
        work.moments[element * band->bins + bin] = sum;
    }
}

/* A warp to a bin. `listed` names the bins, or is NULL for all. */
static __global__ void settle_kernel(const __grid_constant__ device_batch work, const int *listed) {
    int bin = listed != NULL ? listed[blockIdx.x] : blockIdx.x;
    bin_moments part = {0, 0, 0};
    FOR_EACH (element, work.model.elements) {
        moments_add(&part, work.moments[element * work.batch.band.bins + bin]);
    }
    bin_moments sum = {team_sum(part.power), team_sum(part.first), team_sum(part.second)};
    bin_settle(&work.batch, &work.model, bin, sum, subspace_at(work.subspaces, &work.model, bin));
}

template <int PITCH>
static __global__ void __launch_bounds__(MOST_TEAMS *LANES)
    band_sources_kernel(const __grid_constant__ device_batch work) {
    extern __shared__ __align__(64) float scratch[];
    const array_model model = model_with_pitch<PITCH>(&work.model);
    band_input in = {&work.batch, work.subspaces, work.spectra,
                     work.votes,  work.minima,    work.claims};
    frame_summary summary = find_band_sources(&model, &in, scratch, work.findings);
    for (int bin = threadIdx.x; bin < work.batch.band.bins; bin += blockDim.x) {
        summary.source_count = subspace_at(work.subspaces, &model, bin)->solved
                                   ? summary.source_count
                                   : FRAME_UNSOLVED;
        work.findings.summaries[bin] = summary;
        summary.source_count = 0;
    }
}

cudaError_t band_prepare(size_t shared_bytes) {
    return allow_shared_bytes(band_sources_kernel<32>, band_sources_kernel<64>,
                              band_sources_kernel<0>, shared_bytes - STATIC_SHARED_BYTES);
}

void launch_gather(const device_batch *work) {
    dim3 blocks(blocks_for(work->batch.band.bins, GATHER_BINS), work->model.elements);
    gather_kernel<<<blocks, dim3(GATHER_BINS, GATHER_WINDOWS), 0, work->stream>>>(*work);
}

void launch_settle(const device_batch *work, const int *listed, int count) {
    int bins = count > 0 ? count : work->batch.band.bins;
    settle_kernel<<<bins, LANES, 0, work->stream>>>(*work, count == 0 ? NULL : listed);
}

void launch_band_sources(const device_batch *work, size_t shared_bytes) {
    const array_model *model = &work->model;
    int teams = min_int((int)((shared_bytes - STATIC_SHARED_BYTES) / band_scratch_bytes(model, 1)),
                        MOST_TEAMS);
    FOR_PITCH(band_sources_kernel,
              model)<<<1, teams * LANES, band_scratch_bytes(model, teams), work->stream>>>(*work);
}
