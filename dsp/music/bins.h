/* From a window's FFT to its bins, and from the bins' spectra to the band's. */
#ifndef DSP_MUSIC_BINS_H
#define DSP_MUSIC_BINS_H

#include "dsp/music/record.h"

/* A bin speaks for a direction only where its null spectrum is below this. */
#define WIDEST_BIN_NULL 0.5F

/* Sums over a bin's values, from which the mean frequency of its content follows. */
typedef struct {
    float moment, power;
} bin_centroid;

/* A Hann window is a sum of three neighbouring bins of the plain FFT. Their difference, over that
 * sum, is -4 times a tone's distance from the bin. */
PORTABLE complex32 windowed_bin(const complex32 *fft, int fft_size, int bin,
                                bin_centroid *centroid) {
    int at = bin < 0 ? bin + fft_size : bin;
    complex32 below = fft[at > 0 ? at - 1 : fft_size - 1];
    complex32 above = fft[at + 1 < fft_size ? at + 1 : 0];
    complex32 value = complex_of(fft[at].re / 2 - (below.re + above.re) / 4,
                                 fft[at].im / 2 - (below.im + above.im) / 4);
    centroid->moment -= (value.re * (above.re - below.re) + value.im * (above.im - below.im)) / 4;
    centroid->power += complex_power(value);
    return value;
}

/* Where a bin's value of one element and one window goes in the batch. */
PORTABLE complex32 *bin_value(const frame_batch *batch, const array_model *model, int bin,
                              int element, int window) {
    int segment = batch->frames[bin].first_segment + window / batch->segment_length;
    return batch_segment(batch, model, segment) + element * batch->segment_length +
           window % batch->segment_length;
}

/* Gives a counted bin the wavelength of what is in it. A tone between two bins would otherwise be
 * off by up to a degree, and its leakage into others would show as ghosts. Leakage from beyond the
 * band is left out. */
PORTABLE void bin_retune(const frame_batch *batch, const array_model *model, int bin,
                         bin_centroid centroid, subspace *signal) {
    float noise_share = clamp(signal->noise * (float)signal->live, 0, 0.999F);
    float share = 1 - noise_share;
    /* Noise pulls the centroid toward the middle, and scatters it by this much against a prior. */
    float doubt =
        3 * square(noise_share / share) / ((float)model->elements * (float)batch->band.windows);
    float offset =
        centroid.power > 0 ? centroid.moment / (centroid.power * share * (1 + doubt)) : 0;
    float at = (float)bin + offset;
    if (!(at > -1 && at < (float)batch->band.bins && band_aperture(&batch->band, at) > 0)) {
        signal->count = 0;
        return;
    }
    batch->frames[bin].aperture = band_aperture(&batch->band, at);
}

/* How well a direction fits one bin, from 0 to 1: Tukey's weight. It is 0 on the sidelobes, so a
 * tone in three bins shows beside a source that fills hundreds. */
PORTABLE float bin_vote(float null) {
    float room = at_least(1 - null / WIDEST_BIN_NULL, 0);
    return room * room * room;
}

#endif
