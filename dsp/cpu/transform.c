#include "dsp/cpu/transform.h"

#include "dsp/covariance/edges.h"

#include <kissfft/kiss_fft.h>
#include <kissfft/kiss_fftr.h>

/* Windows are transformed a few at a time, so that each bin's row is written a cache line at once.
 */
enum { WINDOWS_AT_ONCE = SEGMENT_MULTIPLE };

/* The memory holds the transforms, one window's samples, and the plan. */
static complex32 *window_room(const band_transform *self) {
    return (complex32 *)self->memory.data + (size_t)WINDOWS_AT_ONCE * self->fft_size;
}

static void make_plan(const band_layout *band, void *room, size_t *bytes) {
    if (band->is_real) {
        kiss_fftr_alloc(band->fft_size, 0, room, bytes);
    } else {
        kiss_fft_alloc(band->fft_size, 0, room, bytes);
    }
}

bool transform_prepare(band_transform *self, const band_layout *band) {
    if (self->fft_size == band->fft_size && self->is_real == band->is_real) {
        return true;
    }
    size_t plan_bytes = 0;
    make_plan(band, NULL, &plan_bytes);
    if (!work_reserve(&self->memory,
                      sizeof(complex32) * (WINDOWS_AT_ONCE + 1) * band->fft_size + plan_bytes)) {
        return false;
    }
    self->fft_size = band->fft_size;
    self->is_real = band->is_real;
    make_plan(band, window_room(self) + band->fft_size, &plan_bytes);
    return true;
}

static void transform_window(const band_transform *self, const complex32 *row, int start,
                             complex32 *fft) {
    int size = self->fft_size;
    int zeros = start < 0 ? size / 2 : 0;
    const complex32 *samples = row + (size_t)max_int(start, 0) * (size / 2);
    complex32 *room = window_room(self);
    if (self->is_real) {
        float *reals = memset(room, 0, sizeof(float) * zeros);
        for (int t = zeros; t < size; t++) {
            reals[t] = samples[t - zeros].re;
        }
        kiss_fftr((kiss_fftr_cfg)(room + size), reals, (kiss_fft_cpx *)fft);
        return;
    }
    if (zeros > 0) {
        memset(room, 0, sizeof *room * zeros);
        samples = (complex32 *)memcpy(room + zeros, row, sizeof *room * zeros) - zeros;
    }
    kiss_fft((kiss_fft_cfg)(room + size), (const kiss_fft_cpx *)samples, (kiss_fft_cpx *)fft);
}

static void transform_windows(const band_transform *self, const frame_batch *batch,
                              const array_model *model, int element, int first, loud_edges loud,
                              bin_moments *moments) {
    const band_layout *band = &batch->band;
    size_t size = band->fft_size;
    complex32 *ffts = self->memory.data;
    bool used[WINDOWS_AT_ONCE];
    for (int w = 0; w < WINDOWS_AT_ONCE; w++) {
        used[w] = window_is_used(band, loud, first + w);
        if (used[w]) {
            transform_window(self, band->samples + (size_t)element * band->row_length,
                             window_start(band, first + w), ffts + w * size);
        }
    }
    for (int bin = 0; bin < band->bins; bin++) {
        complex32 *values = bin_value(batch, model, bin, element, first);
        bin_moments sum = moments[bin];
        for (int w = 0; w < WINDOWS_AT_ONCE; w++) {
            values[w] = used[w] ? windowed_bin(ffts + w * size, band->fft_size,
                                               batch->frames[bin].fft_bin, &sum)
                                : complex_of(0, 0);
        }
        moments[bin] = sum;
    }
}

void transform_execute(const band_transform *self, const frame_batch *batch,
                       const array_model *model, bin_moments *moments) {
    memset(moments, 0, sizeof *moments * batch->band.bins);
    loud_edges loud = find_loud_edges(&batch->band, model->elements);
    int padded = batch->frames->segments * batch->segment_length;
    for (int element = 0; element < model->elements; element++) {
        for (int first = 0; first < padded; first += WINDOWS_AT_ONCE) {
            transform_windows(self, batch, model, element, first, loud, moments);
        }
    }
}
