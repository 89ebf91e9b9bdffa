/* A bin is no single frequency. This mends what follows from that, after the bin's count. */
#ifndef DSP_WIDEBAND_BIN_WIDTH_H
#define DSP_WIDEBAND_BIN_WIDTH_H

#include "dsp/covariance/bins.h"
#include "dsp/subspace/edge.h"
#include "dsp/vector.h"

/* The smear is that of an even spectrum, and one that is not can have this many times more. */
#define SMEAR_MARGIN 2.5F
/* A vector of which less is left is the smear of a source that the array's errors have bent. */
#define LEAST_UNSMEARED_SHARE 0.4F
/* A spare vector is mostly noise, and even a little smear in it points the same way in every bin.
 */
#define SPARE_SMEAR_MARGIN 20.0F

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

/* Across the bin, a source's steering vector turns by its elements' positions, which gives it a
 * second eigenvector. This is that of a stronger vector, for `pair`: 3 times its place, plus an
 * axis. */
TEAM complex_lanes smear_lanes(const array_model *model, const subspace *signal, int pair, int i) {
    return lanes_scaled(vector_load(subspace_vector(signal, model, pair / 3), model->pitch, i),
                        lanes_load(model->positions + pair % 3 * model->pitch + i));
}

TEAM complex32 smear_overlap(const array_model *model, const subspace *signal, int pair, int k) {
    complex_lanes overlap = complex_lanes_zero();
    FOR_ELEMENTS (i, model) {
        overlap = lanes_add_dot(overlap, smear_lanes(model, signal, pair, i),
                                vector_load(subspace_vector(signal, model, k), model->pitch, i));
    }
    return lanes_complex_sum(overlap);
}

/* The most power that the smear of the stronger vectors can put along the `k`th. */
TEAM float smear_along(const frame_batch *batch, const array_model *model, const subspace *signal,
                       int k, uint32_t kept) {
    float sum = 0;
    FOR_ROLLED (pair, 3 * min_int(k, signal->count)) {
        sum += (kept >> pair / 3 & 1U) != 0
                   ? signal_power(signal, pair / 3) *
                         complex_power(smear_overlap(model, signal, pair, k))
                   : 0;
    }
    return sum * square(TWO_PI * batch->band.aperture_per_bin) * BIN_VARIANCE;
}

/* A weak source can share an eigenvector with the smear of the strongest. This takes the smear out,
 * and returns whether what is left is still more than noise. */
TEAM bool outlasts_smear(const array_model *model, subspace *signal, int k) {
    float *vector = subspace_vector(signal, model, k);
    FOR_ROLLED (axis, 3) {
        complex32 overlap = smear_overlap(model, signal, axis, k);
        lanes norm2 = lanes_of(0);
        FOR_ELEMENTS (i, model) {
            complex_lanes smear = smear_lanes(model, signal, axis, i);
            norm2 += smear.re * smear.re + smear.im * smear.im;
        }
        overlap = complex_scaled(overlap, -1 / at_least(lanes_sum(norm2), 1e-6F));
        FOR_ELEMENTS (i, model) {
            complex_lanes smear = smear_lanes(model, signal, axis, i);
            complex_lanes left = vector_load(vector, model->pitch, i);
            left.re += smear.re * overlap.re - smear.im * overlap.im;
            left.im += smear.re * overlap.im + smear.im * overlap.re;
            vector_store(vector, model->pitch, i, left);
        }
    }
    float share = vector_power(vector, model->size, model->pitch);
    float value = signal->noise + share * signal_power(signal, k);
    if (!(share > LEAST_UNSMEARED_SHARE &&
          value > signal->noise * noise_edge(model, signal->live, k + 1, signal->snapshots))) {
        return false;
    }
    vector_copy(vector, reciprocal_root(share), vector, model->size, model->pitch);
    team_sync();
    if (team_leads()) {
        signal->values[k] = value;
    }
    team_sync();
    return true;
}

TEAM void keep_vectors(subspace *signal, const array_model *model, uint32_t kept) {
    int count = 0;
    int before = signal->vectors;
    int signals = count_bits(kept & (uint32_t)((1ULL << signal->count) - 1));
    int detected = count_bits(kept & (uint32_t)((1ULL << signal->detected) - 1));
    FOR_ROLLED (k, before) {
        if ((kept >> k & 1U) != 0) {
            vector_copy(subspace_vector(signal, model, count), 1, subspace_vector(signal, model, k),
                        model->size, model->pitch);
            if (team_leads()) {
                signal->values[count] = signal->values[k];
            }
            count++;
        }
    }
    team_sync();
    if (team_leads()) {
        signal->vectors = count;
        signal->count = signals;
        signal->detected = detected;
    }
    team_sync();
}

/* Gives the bin the wavelength of its content, and takes out the vectors that are no sources. */
TEAM void bin_settle(const frame_batch *batch, const array_model *model, int bin,
                     bin_moments moments, subspace *signal) {
    staged_frame *frame = &batch->frames[bin];
    if (signal->vectors == 0 || !(moments.power > 0)) {
        return;
    }
    float place = (float)frame->fft_bin +
                  (signal->count > 0 ? content_offset(batch, model, signal, moments) : 0);
    float aperture = band_aperture(&batch->band, place);
    bool in_band = place > (float)frame->first_in_band - 1 &&
                   place < (float)frame->last_in_band + 1 && aperture > 0;
    float leaked = leaked_share(batch, moments);
    uint32_t kept = 0;
    FOR_ROLLED (k, in_band ? signal->vectors : 0) {
        float spurious = (k < signal->count ? SMEAR_MARGIN : SPARE_SMEAR_MARGIN) *
                         smear_along(batch, model, signal, k, kept);
        bool is_kept = signal_power(signal, k) > leaked &&
                       (signal_power(signal, k) > spurious ||
                        (kept == 1 && k < signal->count && outlasts_smear(model, signal, k)));
        kept |= (uint32_t)is_kept << k;
    }
    team_sync();
    if (team_leads() && in_band) {
        frame->aperture = aperture;
    }
    keep_vectors(signal, model, kept);
}

#endif
