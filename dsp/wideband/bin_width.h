/* A bin is no single frequency. This mends what follows from that, after the bin's count. */
#ifndef DSP_WIDEBAND_BIN_WIDTH_H
#define DSP_WIDEBAND_BIN_WIDTH_H

#include "dsp/covariance/bins.h"
#include "dsp/wideband/null.h"

/* Of the frequencies that a Hann window lets into a bin, in bins squared. */
#define BIN_VARIANCE (1.0F / 3)

/* Where the bin's content lies, in bins from its middle. A tone between two bins would otherwise be
 * off by up to a degree. */
TEAM float content_offset(const frame_batch *batch, const array_model *model,
                          const subspace *signal, bin_moments moments) {
    float noise_share = clamp(signal->noise * (float)signal->live, 0, 0.999F);
    float share = 1 - noise_share;
    /* Noise pulls the mean toward the middle, and scatters it by this much against a prior. */
    float doubt =
        3 * square(noise_share / share) / ((float)model->elements * (float)batch->band.windows);
    return clamp(moments.first / (moments.power * share * (1 + doubt)), -3, 3);
}

/* The most of the bin's power that can have leaked in from beyond the window's main lobe. It would
 * have the wrong wavelength, and show as a ghost. */
TEAM float leaked_share(const frame_batch *batch, bin_moments moments) {
    float usual = BIN_VARIANCE * (1 + 2.5F * reciprocal_root((float)batch->band.windows));
    return (moments.second / moments.power - usual) / square(2.4F);
}

/* The most power that the stronger vectors can put along the `k`th: across the bin, a source's
 * steering vector turns by its elements' positions, which gives it a second eigenvalue. */
TEAM float smear_along(const frame_batch *batch, const array_model *model, const subspace *signal,
                       int k) {
    float sum = 0;
    FOR_ROLLED (pair, 3 * k) {
        const float *stronger = subspace_vector(signal, model, pair / 3);
        complex_lanes overlap = complex_lanes_zero();
        FOR_ELEMENTS (i, model) {
            lanes position = lanes_load(model->positions + pair % 3 * model->pitch + i);
            overlap = lanes_add_dot(overlap,
                                    vector_load(subspace_vector(signal, model, k), model->pitch, i),
                                    lanes_scaled(vector_load(stronger, model->pitch, i), position));
        }
        sum += signal_power(signal, pair / 3) * complex_power(lanes_complex_sum(overlap));
    }
    return sum * square(TWO_PI * batch->band.aperture_per_bin) * BIN_VARIANCE;
}

TEAM void keep_vectors(subspace *signal, const array_model *model, uint32_t kept) {
    int count = 0;
    int before = signal->count;
    FOR_ROLLED (k, before) {
        if ((kept >> k & 1U) == 0) {
            continue;
        }
        FOR_ELEMENTS (i, model) {
            vector_store(subspace_vector(signal, model, count), model->pitch, i,
                         vector_load(subspace_vector(signal, model, k), model->pitch, i));
        }
        if (team_leads()) {
            signal->values[count] = signal->values[k];
        }
        count++;
    }
    team_sync();
    if (team_leads()) {
        signal->count = count;
    }
    team_sync();
}

/* Gives the bin the wavelength of its content, and takes out the vectors that are no sources. */
TEAM void bin_settle(const frame_batch *batch, const array_model *model, int bin,
                     bin_moments moments, subspace *signal) {
    if (signal->count == 0 || !(moments.power > 0)) {
        return;
    }
    float place = (float)bin + content_offset(batch, model, signal, moments);
    float aperture = band_aperture(&batch->band, place);
    bool in_band = place > -1 && place < (float)batch->band.bins && aperture > 0;
    float leaked = leaked_share(batch, moments);
    uint32_t kept = 0;
    FOR_ROLLED (k, in_band ? signal->count : 0) {
        float spurious = model->fixed_count > 0 ? 0 : 2.5F * smear_along(batch, model, signal, k);
        kept |= (uint32_t)(signal_power(signal, k) > at_least(leaked, spurious)) << k;
    }
    team_sync();
    if (team_leads() && in_band) {
        batch->frames[bin].aperture = aperture;
    }
    keep_vectors(signal, model, kept);
}

#endif
