#include "dsp/cpu/transform.h"

#include <kissfft/kiss_fft.h>

/* Windows are transformed a few at a time, so that each bin's row is written a cache line at once.
 */
enum { WINDOWS_AT_ONCE = SEGMENT_MULTIPLE };

static size_t output_bytes(int fft_size) {
    return sizeof(complex32) * WINDOWS_AT_ONCE * fft_size;
}

bool transform_prepare(band_transform *self, int fft_size) {
    if (self->fft_size == fft_size) {
        return true;
    }
    size_t plan_bytes = 0;
    kiss_fft_alloc(fft_size, 0, NULL, &plan_bytes);
    if (!work_reserve(&self->memory, output_bytes(fft_size) + plan_bytes)) {
        return false;
    }
    kiss_fft_alloc(fft_size, 0, (char *)self->memory.data + output_bytes(fft_size), &plan_bytes);
    self->fft_size = fft_size;
    return true;
}

static void transform_windows(const band_transform *self, const frame_batch *batch,
                              const array_model *model, int element, int first,
                              bin_moments *moments) {
    const band_layout *band = &batch->band;
    size_t size = band->fft_size;
    complex32 *ffts = self->memory.data;
    kiss_fft_cfg plan = (kiss_fft_cfg)(ffts + WINDOWS_AT_ONCE * size);
    const complex32 *samples =
        band->samples + (size_t)element * band->row_length + first * (size / 2);
    int count = min_int(WINDOWS_AT_ONCE, band->windows - first);
    for (int w = 0; w < count; w++) {
        kiss_fft(plan, (const kiss_fft_cpx *)(samples + w * (size / 2)),
                 (kiss_fft_cpx *)(ffts + w * size));
    }
    for (int bin = 0; bin < band->bins; bin++) {
        complex32 *values = bin_value(batch, model, bin, element, first);
        bin_moments sum = moments[bin];
        for (int w = 0; w < WINDOWS_AT_ONCE; w++) {
            values[w] = w < count ? windowed_bin(ffts + w * size, band->fft_size,
                                                 band->first_bin + bin, &sum)
                                  : complex_of(0, 0);
        }
        moments[bin] = sum;
    }
}

void transform_execute(const band_transform *self, const frame_batch *batch,
                       const array_model *model, bin_moments *moments) {
    memset(moments, 0, sizeof *moments * batch->band.bins);
    int padded = batch->frames->segments * batch->segment_length;
    for (int element = 0; element < model->elements; element++) {
        for (int first = 0; first < padded; first += WINDOWS_AT_ONCE) {
            transform_windows(self, batch, model, element, first, moments);
        }
    }
}
