/* The stages that only a wideband frame has, around cuFFT and the scan. */
#include "cuda/minima.cuh"
#include "cuda/pitch.cuh"
#include "dsp/music/band_sources.h"

enum { BAND_THREADS = 128, MOST_TEAMS = 16, GATHER_BINS = 32, GATHER_WINDOWS = 8 };

/* The lanes of a warp read neighbouring bins, and a block writes GATHER_WINDOWS windows of each. */
static __global__ void gather_kernel(const __grid_constant__ device_batch work) {
    __shared__ bin_centroid centroids[GATHER_WINDOWS][GATHER_BINS];
    const band_layout *band = &work.batch.band;
    int bin = blockIdx.x * GATHER_BINS + threadIdx.x;
    int element = blockIdx.y;
    bin_centroid centroid = {0, 0};
    size_t row_windows = band->row_length / (band->fft_size / 2);
    int padded = work.batch.frames->segments * work.batch.segment_length;
    for (int window = threadIdx.y; bin < band->bins && window < padded; window += GATHER_WINDOWS) {
        const complex32 *fft = work.ffts + (element * row_windows + window) * band->fft_size;
        *bin_value(&work.batch, &work.model, bin, element, window) =
            window < band->windows
                ? windowed_bin(fft, band->fft_size, band->first_bin + bin, &centroid)
                : complex_of(0, 0);
    }
    centroids[threadIdx.y][threadIdx.x] = centroid;
    __syncthreads();
    if (threadIdx.y == 0 && bin < band->bins) {
        for (int w = 1; w < GATHER_WINDOWS; w++) {
            centroid.moment += centroids[w][threadIdx.x].moment;
            centroid.power += centroids[w][threadIdx.x].power;
        }
        work.centroids[element * band->bins + bin] = centroid;
    }
}

static __global__ void retune_kernel(const __grid_constant__ device_batch work) {
    int bin = blockIdx.x * BAND_THREADS + threadIdx.x;
    if (bin >= work.batch.band.bins) {
        return;
    }
    bin_centroid centroid = {0, 0};
    for (int element = 0; element < work.model.elements; element++) {
        centroid.moment += work.centroids[element * work.batch.band.bins + bin].moment;
        centroid.power += work.centroids[element * work.batch.band.bins + bin].power;
    }
    subspace *signal = subspace_at(work.subspaces, &work.model, bin);
    if (signal->solved) {
        bin_retune(&work.batch, &work.model, bin, centroid, signal);
    }
}

/* A warp sums one cell's votes, and leaves them in the first bin's spectrum. */
static __global__ void vote_kernel(const __grid_constant__ device_batch work) {
    size_t cells = work.batch.most_cells;
    size_t cell = ((size_t)blockIdx.x * BAND_THREADS + threadIdx.x) / LANES;
    if (cell >= cells) {
        return;
    }
    float votes = 0;
    FOR_EACH (bin, work.batch.band.bins) {
        if (subspace_at(work.subspaces, &work.model, bin)->count > 0) {
            votes -= bin_vote(work.spectra[bin * cells + cell]);
        }
    }
    votes = team_sum(votes);
    if (team_leads()) {
        work.spectra[cell] = votes;
    }
}

template <int PITCH>
static __global__ void __launch_bounds__(MOST_TEAMS *LANES)
    band_sources_kernel(const __grid_constant__ device_batch work) {
    extern __shared__ __align__(64) float scratch[];
    const array_model model = model_with_pitch<PITCH>(&work.model);
    scanned_grid scanned =
        list_with_block(&work.batch.frames->grid, work.spectra, (grid_minimum *)work.minima, true);
    frame_summary summary =
        find_band_sources(&model, &work.batch, work.subspaces, &scanned, scratch, work.findings);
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

void launch_retune(const device_batch *work) {
    retune_kernel<<<blocks_for(work->batch.band.bins, BAND_THREADS), BAND_THREADS, 0,
                    work->stream>>>(*work);
}

void launch_band_sources(const device_batch *work, size_t shared_bytes) {
    const array_model *model = &work->model;
    vote_kernel<<<blocks_for((size_t)work->batch.most_cells * LANES, BAND_THREADS), BAND_THREADS, 0,
                  work->stream>>>(*work);
    int teams = min_int((int)((shared_bytes - STATIC_SHARED_BYTES) / band_scratch_bytes(model, 1)),
                        MOST_TEAMS);
    FOR_PITCH(band_sources_kernel,
              model)<<<1, teams * LANES, band_scratch_bytes(model, teams), work->stream>>>(*work);
}
