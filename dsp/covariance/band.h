/* Which FFT bins of a wideband frame lie in the array's bands. */
#ifndef DSP_COVARIANCE_BAND_H
#define DSP_COVARIANCE_BAND_H

#include "dsp/array/plan.h"
#include "dsp/batch.h"

/* Bounds the memory of a frame's matrices and spectra, in values over all its bins. */
enum { MOST_BIN_VALUES = 1 << 27 };

/* Checks a frame's kind, length, rate and carrier against the bands. Gives the carrier, which is
 * NaN for real samples, the grid, and all of the layout but its samples and their power. */
bool band_fit(const array_plan *plan, const doa_frame *frame, double *carrier_hz, search_grid *grid,
              band_layout *band, doa_error *error);

/* Fills in a frame for each bin, alike but for its segments and its wavelength. */
void band_spread(frame_batch *batch, staged_frame like);

/* A bin's power, summed over the windows, for samples of unit power that are white. */
static inline double band_gain(const band_layout *band) {
    return 0.375 * band->fft_size * band->windows;
}

/* Windows that overlap by half share a little of their noise. */
static inline float band_snapshots(const band_layout *band) {
    return 1 + 0.947F * (float)(band->windows - 1);
}

#endif
