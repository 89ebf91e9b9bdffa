/* The stages that only a wideband frame has, around cuFFT and the subspaces. */
#include "cuda/stages.h"
#include "dsp/covariance/edges.h"
#include "dsp/wideband/bin_width.h"

enum { GATHER_BINS = 32, GATHER_WINDOWS = 8 };

static __device__ complex_lanes plain_bin(const complex32 *fft, int fft_size, int bin) {
    complex32 value = fft[wrapped_bin(bin, fft_size)];
    return complex_lanes_of(value.re, value.im);
}

/* The lanes of a warp read neighbouring bins, and a block writes GATHER_WINDOWS windows of each. */
static __global__ void gather_kernel(const __grid_constant__ device_batch work) {
    __shared__ bin_moments moments[GATHER_WINDOWS][GATHER_BINS];
    __shared__ loud_edges loud;
    const band_layout *band = &work.batch.band;
    if (threadIdx.y == 0) {
        loud_edges found = find_loud_edges(band, work.model.elements);
        if (threadIdx.x == 0) {
            loud = found;
        }
    }
    __syncthreads();
    int bin = blockIdx.x * GATHER_BINS + threadIdx.x;
    int element = blockIdx.y;
    bin_moments sum = {0, 0, 0};
    size_t row_windows = band->row_length / (band->fft_size / 2);
    int padded = work.batch.frames->segments * work.batch.segment_length;
    for (int window = threadIdx.y; bin < band->bins && window < padded; window += GATHER_WINDOWS) {
        int start = window_start(band, window);
        /* The window before the first row lies after the last (see cuda_transform_execute). */
        size_t row = element == 0 && start < 0 ? work.model.elements : element;
        const complex32 *fft = work.ffts + (row * row_windows + start) * band->fft_size;
        int at = work.batch.frames[bin].fft_bin;
        complex_lanes value = window_is_used(band, loud, window)
                                  ? windowed_bin(plain_bin(fft, band->fft_size, at - 1),
                                                 plain_bin(fft, band->fft_size, at),
                                                 plain_bin(fft, band->fft_size, at + 1), &sum)
                                  : complex_lanes_zero();
        *bin_value(&work.batch, &work.model, bin, element, window) = complex_of(value.re, value.im);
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
    subspace *signal = subspace_at(work.subspaces, &work.model, bin);
    if (team_leads()) {
        work.findings.summaries[bin].source_count = signal->solved ? 0 : FRAME_UNSOLVED;
    }
    if (signal->solved) {
        bin_settle(&work.batch, &work.model, bin, sum, signal);
    }
}

void launch_gather(const device_batch *work) {
    dim3 blocks(blocks_for(work->batch.band.bins, GATHER_BINS), work->model.elements);
    gather_kernel<<<blocks, dim3(GATHER_BINS, GATHER_WINDOWS), 0, work->stream>>>(*work);
}

void launch_settle(const device_batch *work, const int *listed, int count) {
    int bins = count > 0 ? count : work->batch.band.bins;
    settle_kernel<<<bins, LANES, 0, work->stream>>>(*work, count == 0 ? NULL : listed);
}
