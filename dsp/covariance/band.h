/* Which FFT bins of a wideband frame lie in the array's band. */
#ifndef DSP_COVARIANCE_BAND_H
#define DSP_COVARIANCE_BAND_H

#include "dsp/array/plan.h"
#include "dsp/batch.h"

/* Checks a frame's kind, length, rate and carrier against the band. Gives the carrier, which is NaN
 * for real samples, and all of the layout but its samples. */
bool band_fit(const array_plan *plan, const doa_frame *frame, int cells, double *carrier_hz,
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
