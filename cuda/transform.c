#include "cuda/transform.h"

#include "cuda/memory.h"

enum { PIECE_VALUES = 1 << 20 };

static size_t piece_windows(const band_layout *band) {
    return PIECE_VALUES / band->fft_size;
}

size_t transform_windows(const band_layout *band, int elements) {
    size_t windows = (size_t)elements * band->row_length / (band->fft_size / 2);
    return (size_t)blocks_for(windows, (int)piece_windows(band)) * piece_windows(band);
}

static bool fft_check(cufftResult result, doa_error *error) {
    return result == CUFFT_SUCCESS ||
           error_set(error, result == CUFFT_ALLOC_FAILED ? ERROR_NO_MEMORY : ERROR_SYSTEM,
                     "the GPU failed in cuFFT, with status %d", (int)result);
}

/* Planning uploads its tables on the default stream, which the batch's stream does not wait for. */
static bool make_plan(cuda_transform *self, const band_layout *band, doa_error *error) {
    int size = band->fft_size;
    cuda_transform_close(self);
    self->fft_size = size;
    self->planned = fft_check(cufftPlanMany(&self->plan, 1, &size, &size, 1, size / 2, &size, 1,
                                            size, CUFFT_C2C, (int)piece_windows(band)),
                              error);
    return self->planned && cuda_check(cudaDeviceSynchronize(), "planning an FFT", error);
}

bool cuda_transform_execute(cuda_transform *self, const device_batch *work, doa_error *error) {
    const band_layout *band = &work->batch.band;
    int size = band->fft_size;
    /* Each row's zeros begin the window before the next row, and the last row's that before the
     * first. */
    complex32 *after_rows = band->samples + (size_t)work->model.elements * band->row_length;
    bool queued =
        ((self->planned && self->fft_size == size) || make_plan(self, band, error)) &&
        cuda_check(cudaMemcpyAsync(after_rows, band->samples, sizeof(complex32) * size / 2,
                                   cudaMemcpyDeviceToDevice, work->stream),
                   "copying a batch", error) &&
        fft_check(cufftSetStream(self->plan, work->stream), error);
    size_t windows = transform_windows(band, work->model.elements);
    for (size_t first = 0; queued && first < windows; first += piece_windows(band)) {
        queued =
            fft_check(cufftExecC2C(self->plan, (cufftComplex *)(band->samples + first * (size / 2)),
                                   (cufftComplex *)(work->ffts + first * size), CUFFT_FORWARD),
                      error);
    }
    return queued;
}

void cuda_transform_close(cuda_transform *self) {
    if (self->planned) {
        cufftDestroy(self->plan);
    }
}
