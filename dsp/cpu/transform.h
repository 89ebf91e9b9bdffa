/* A wideband frame's time samples into its bins, with one element's window in each lane. */
#ifndef DSP_CPU_TRANSFORM_H
#define DSP_CPU_TRANSFORM_H

#include "dsp/covariance/edges.h"
#include "dsp/cpu/fft.h"
#include "dsp/cpu/kernels.h"

typedef struct {
    int count;
    int elements[LANES], windows[LANES];
} window_lanes;

/* A lane's samples are read a cache line at a time, since the windows share their cache sets. */
enum { SAMPLES_AT_ONCE = 8, SAMPLES_AHEAD = 4 * SAMPLES_AT_ONCE };

/* Moves a lane's window later by so many of its rows, with zeros before it. */
TEAM void delay_lane(lanes *rows, int row_count, int lane, int delay) {
    for (int row = row_count - 1; delay > 0 && row >= 0; row--) {
        rows[row][lane] = row < delay ? 0 : rows[row - delay][lane];
    }
}

TEAM void load_windows(const lane_fft *fft, const band_layout *band, const window_lanes *taken) {
    lanes *rows = &fft->values->re;
    const complex32 *windows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        int like = lane < taken->count ? lane : 0;
        windows[lane] =
            band->samples + (size_t)taken->elements[like] * band->row_length +
            (size_t)max_int(window_start(band, taken->windows[like]), 0) * (fft->size / 2);
    }
    for (int done = 0; done < fft->size; done += SAMPLES_AT_ONCE) {
        size_t first = min_int(done, fft->size - SAMPLES_AT_ONCE);
        for (int lane = 0; lane < LANES; lane++) {
            const complex32 *samples = windows[lane] + first;
            __builtin_prefetch(samples + SAMPLES_AHEAD);
            for (size_t t = 0; fft->is_real && t < SAMPLES_AT_ONCE; t++) {
                rows[first + t][lane] = samples[t].re;
            }
            for (size_t t = 0; !fft->is_real && t < SAMPLES_AT_ONCE; t++) {
                fft->values[first + t].re[lane] = samples[t].re;
                fft->values[first + t].im[lane] = samples[t].im;
            }
        }
    }
    int row_count = 2 * fft_points(fft);
    for (int lane = 0; lane < LANES; lane++) {
        int halves = lane < taken->count ? window_start(band, taken->windows[lane]) < 0 : 2;
        delay_lane(rows, row_count, lane, halves * row_count / 2);
    }
}

TEAM void transform_windows(const lane_fft *fft, const frame_batch *batch, const array_model *model,
                            const window_lanes *taken, bin_moments *moments) {
    load_windows(fft, &batch->band, taken);
    fft_execute(fft);
    ptrdiff_t offsets[LANES];
    for (int lane = 0; lane < taken->count; lane++) {
        offsets[lane] = bin_value(batch, model, 0, taken->elements[lane], taken->windows[lane]) -
                        bin_value(batch, model, 0, 0, 0);
    }
    for (int bin = 0; bin < batch->band.bins; bin++) {
        int at = batch->frames[bin].fft_bin;
        complex_lanes value = windowed_bin(fft_bin(fft, at - 1), fft_bin(fft, at),
                                           fft_bin(fft, at + 1), &moments[bin]);
        complex32 *values = bin_value(batch, model, bin, 0, 0);
        for (int lane = 0; lane < taken->count; lane++) {
            values[offsets[lane]] = complex_of(value.re[lane], value.im[lane]);
        }
    }
}

static bool prepare_transform(band_transform *self, const band_layout *band) {
    if (self->fft_size == band->fft_size && self->is_real == band->is_real) {
        return true;
    }
    lane_fft fft;
    self->fft_size = 0;
    if (!work_reserve(&self->memory, carve_fft(band->fft_size, band->is_real, NULL, &fft))) {
        return false;
    }
    carve_fft(band->fft_size, band->is_real, self->memory.data, &fft);
    fft_plan(&fft);
    self->fft_size = band->fft_size;
    self->is_real = band->is_real;
    return true;
}

static void transform(const band_transform *self, const frame_batch *batch,
                      const array_model *model, bin_moments *moments) {
    const band_layout *band = &batch->band;
    lane_fft fft;
    carve_fft(self->fft_size, self->is_real, self->memory.data, &fft);
    memset(moments, 0, sizeof *moments * band->bins);
    loud_edges loud = find_loud_edges(band, model->elements);
    int padded = batch->frames->segments * batch->segment_length;
    window_lanes taken = {0};
    for (int element = 0; element < model->elements; element++) {
        for (int window = 0; window < padded; window++) {
            bool used = window_is_used(band, loud, window);
            for (int bin = 0; !used && bin < band->bins; bin++) {
                *bin_value(batch, model, bin, element, window) = complex_of(0, 0);
            }
            taken.elements[taken.count] = element;
            taken.windows[taken.count] = window;
            taken.count += used;
            if (taken.count == LANES) {
                transform_windows(&fft, batch, model, &taken, moments);
                taken.count = 0;
            }
        }
    }
    if (taken.count > 0) {
        transform_windows(&fft, batch, model, &taken, moments);
    }
}

#endif
