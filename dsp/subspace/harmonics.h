/* A receiver makes images of a strong signal s. An imbalance of I and Q adds conj(s), and clipping
 * adds conj(s)^3, s^5, conj(s)^7 and so on. Their steering vectors are the same powers of the
 * signal's, and on an evenly spaced array those are true directions'. What tells an image from a
 * source there is its waveform. */
#ifndef DSP_SUBSPACE_HARMONICS_H
#define DSP_SUBSPACE_HARMONICS_H

#include "dsp/subspace/edge.h"
#include "dsp/vector.h"

/* A square wave's third harmonic has a ninth of its power, and all together a quarter. No
 * distortion makes an eigenvalue above this share of the largest. */
#define STRONGEST_DISTORTION 0.2F
/* The share of the third harmonic's steering vector that has to lie in the signal subspace. */
#define LEAST_HARMONIC_SHARE 0.7F
/* Eigenvalues up to this many times the third harmonic's are distortion too. */
#define DISTORTION_MARGIN 2.0F
/* Unrelated waveforms have a coherence of this over their length once in 3000 times. */
#define COHERENCE_BY_CHANCE 8.0F
enum { FEWEST_COMPARED = 16, MOST_COMPARED = 256 };

/* `value` times the phase of `base`, so many times over. */
TEAM complex32 turned_by(complex32 value, complex32 base, int times) {
    complex32 back = complex_scaled(complex_conjugate(base),
                                    reciprocal_root(at_least(complex_power(base), 1e-30F)));
    FOR_ROLLED (step, times) {
        value = complex_add_dot(complex_of(0, 0), back, value);
    }
    return value;
}

/* Whether the `weak` beam's output follows conj(s)^order, where s is the `strong` one's. The
 * snapshots are scattered over the frame, since even steps would alias two carriers into one. */
TEAM bool waveform_is_image(const subspace *signal, const array_model *model,
                            const subspace_input *in, const float *strong, const float *weak,
                            int order) {
    const float golden_ratio = 0.618034F;
    int samples = in->frame->samples;
    int length = min_int(samples, MOST_COMPARED);
    int stretch = samples / length;
    float unit = reciprocal_root(signal->scale);
    complex32 shared = complex_of(0, 0);
    float power = 0;
    FOR_EACH (t, length) {
        float turns = (float)(t * t % MOST_COMPARED) * golden_ratio;
        const complex32 *snapshot =
            samples_at(model, in, t * stretch + (int)((turns - floorf(turns)) * (float)stretch));
        complex32 outputs[2] = {{0, 0}, {0, 0}};
        FOR_ROLLED (i, model->size) {
            complex32 sample =
                complex_scaled(snapshot[element_of_place(model, i) * in->segment_length],
                               subspace_weights(signal)[i] * unit);
            outputs[0] = complex_add_dot(outputs[0], vector_entry(strong, model->pitch, i), sample);
            outputs[1] = complex_add_dot(outputs[1], vector_entry(weak, model->pitch, i), sample);
        }
        complex32 turned = turned_by(outputs[1], outputs[0], order);
        shared = complex_of(shared.re + turned.re, shared.im + turned.im);
        power += complex_power(outputs[1]);
    }
    return square(team_sum(shared.re)) + square(team_sum(shared.im)) >
           COHERENCE_BY_CHANCE * team_sum(power);
}

/* How many of the first `rank` eigenvalues are left, without those that clipping has made. */
TEAM int rank_without_clipping(const subspace *self, const array_model *model,
                               const subspace_input *in, int rank, float *harmonic) {
    if (rank < 2 || in->frame->samples < FEWEST_COMPARED ||
        self->values[rank - 1] > STRONGEST_DISTORTION * self->values[0]) {
        return rank;
    }
    const float *first = subspace_vector(self, model, 0);
    team_sync();
    FOR_EACH (i, model->pitch) {
        complex32 entry = i < model->size ? vector_entry(first, model->pitch, i) : complex_of(0, 0);
        vector_set_entry(harmonic, model->pitch, i,
                         turned_by(complex_conjugate(entry), complex_conjugate(entry), 2));
    }
    vector_orthonormalise(harmonic, first, 1, model->size, model->pitch);
    float inside = 0;
    float most = 0;
    int third = 0;
    for (int k = 1; k < rank; k++) {
        float share = vector_project_off(harmonic, subspace_vector(self, model, k), 1, model->size,
                                         model->pitch);
        inside += share;
        third = share > most ? k : third;
        most = at_least(share, most);
    }
    if (inside < LEAST_HARMONIC_SHARE ||
        self->values[third] > STRONGEST_DISTORTION * self->values[0] ||
        !waveform_is_image(self, model, in, first, subspace_vector(self, model, third), 3)) {
        return rank;
    }
    int kept = third;
    while (kept > 1 && self->values[kept - 1] < DISTORTION_MARGIN * self->values[third]) {
        kept--;
    }
    return kept;
}

#endif
