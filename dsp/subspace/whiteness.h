/* How many of a frame's snapshots are independent. Noise that fills only part of the band spreads
 * its eigenvalues as a shorter frame would, and they would pass for sources. */
#ifndef DSP_SUBSPACE_WHITENESS_H
#define DSP_SUBSPACE_WHITENESS_H

#include "dsp/subspace/weights.h"

enum {
    STRETCH = 128,
    SHORTEST_STRETCH = 12,
    STRETCH_PITCH = STRETCH + STRETCH / 2, /* zeros follow, so that any lag can be read */
    ROWS_AT_ONCE = 4,
    OUTPUTS_PER_THREAD = STRETCH / TEAM_THREADS,
};

/* A few elements more than there are sources are enough to null them all. */
PORTABLE int listening_elements(const array_model *model, int count) {
    return min_int(model->size, max_int(16, 2 * count));
}

PORTABLE int listening_pitch(const array_model *model, int count) {
    return model->pitch == ROW_MULTIPLE ? ROW_MULTIPLE
                                        : round_up(listening_elements(model, count), ROW_MULTIPLE);
}

PORTABLE int whiteness_scratch_floats(const array_model *model) {
    return 2 * STRETCH_PITCH + 2 * listening_pitch(model, model->capacity) * (model->capacity + 1);
}

/* A beam of the first few elements that none of the sources reaches, as weights on their samples.
 */
TEAM void make_deaf_beam(const subspace *self, const array_model *model, int count, float *beam) {
    int size = listening_elements(model, count);
    int pitch = listening_pitch(model, count);
    const float *basis = subspace_vector(self, model, 0);
    if (size < model->size) {
        float *cut = beam + 2 * pitch;
        FOR_ROLLED (k, count) {
            FOR_EACH (i, pitch) {
                cut[2 * pitch * k + i] = i < size ? basis[2 * model->pitch * k + i] : 0;
                cut[2 * pitch * k + pitch + i] =
                    i < size ? basis[(2 * k + 1) * model->pitch + i] : 0;
            }
            vector_orthonormalise(cut + 2 * pitch * k, cut, k, size, pitch);
        }
        basis = cut;
    }
    const float *weights = subspace_weights(self);
    vector_scatter(beam, weights, 0, size, pitch);
    vector_project_off(beam, basis, count, size, pitch);
    float unit = reciprocal_root(self->scale);
    FOR_LANES (i, lanes_span(size, pitch)) {
        vector_store(beam, pitch, i,
                     lanes_scaled(vector_load(beam, pitch, i), lanes_load(weights + i) * unit));
    }
}

/* Adds a few elements' share of the beam's outputs. They are read before any is used, so that a GPU
 * waits for them together. Without `offsets` the snapshots follow each other, and a CPU takes many
 * at once. */
TEAM void add_elements(const complex32 *const rows[ROWS_AT_ONCE],
                       const complex32 weights[ROWS_AT_ONCE], const size_t *offsets, int length,
                       float re[OUTPUTS_PER_THREAD], float im[OUTPUTS_PER_THREAD]) {
    for (int p = 0; p < (TEAM_THREADS > 1 ? OUTPUTS_PER_THREAD : length); p++) {
        complex32 sum = complex_of(re[p], im[p]);
        for (int r = 0; r < ROWS_AT_ONCE; r++) {
            const float *sample = &rows[r][offsets != NULL ? offsets[p] : (size_t)p].re;
            sum = complex_add_dot(sum, weights[r],
                                  TEAM_THREADS > 1 ? *(const complex32 *)sample
                                                   : complex_of(sample[0], sample[1]));
        }
        re[p] = sum.re;
        im[p] = sum.im;
    }
}

/* Writes every `stride`th output of the beam to `series`. */
TEAM void listen_along(const array_model *model, const subspace_input *in, int count,
                       const float *beam, int length, int stride, float *series) {
    int size = listening_elements(model, count);
    int pitch = listening_pitch(model, count);
    bool in_a_row = TEAM_THREADS == 1 && stride == 1 && length <= in->segment_length;
    size_t offsets[OUTPUTS_PER_THREAD];
    float re[OUTPUTS_PER_THREAD] = ZEROED;
    float im[OUTPUTS_PER_THREAD] = ZEROED;
    for (int p = 0; !in_a_row && p < OUTPUTS_PER_THREAD; p++) {
        offsets[p] =
            (samples_at(model, in, min_int(p * TEAM_THREADS + team_lane(), length - 1) * stride) -
             in->samples);
    }
    FOR_ROLLED (group, (size + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE) {
        const complex32 *rows[ROWS_AT_ONCE];
        complex32 weights[ROWS_AT_ONCE];
        for (int r = 0; r < ROWS_AT_ONCE; r++) {
            int place = group * ROWS_AT_ONCE + r;
            rows[r] = in->samples +
                      element_of_place(model, min_int(place, size - 1)) * in->segment_length;
            weights[r] = vector_entry(beam, pitch, place);
        }
        if (in_a_row) {
            add_elements(rows, weights, NULL, length, re, im);
        } else {
            add_elements(rows, weights, offsets, length, re, im);
        }
    }
    for (int p = 0; p < STRETCH_PITCH / TEAM_THREADS; p++) {
        int t = p * TEAM_THREADS + team_lane();
        series[t] = t < length ? re[p % OUTPUTS_PER_THREAD] : 0;
        series[STRETCH_PITCH + t] = t < length ? im[p % OUTPUTS_PER_THREAD] : 0;
    }
    team_sync();
}

/* The sum of the squared autocorrelation over all lags: 1 for white noise, and 1/B for noise in a
 * share B of the band. It takes the lags in threes, and stops at three that are within chance. */
TEAM float correlation_length(const float *series, int length) {
    lanes powers = lanes_of(0);
    FOR_LANES (t, STRETCH) {
        powers += lanes_power(vector_load(series, STRETCH_PITCH, t));
    }
    float power = lanes_sum(powers);
    float chance = 1 / (float)length;
    float sum = 0;
    float added = power;
    for (int first = 1; added > 0 && first + 2 < length / 2; first += 3) {
        added = 0;
        for (int lag = first; lag < first + 3; lag++) {
            complex_lanes product = complex_lanes_zero();
            FOR_LANES (t, STRETCH) {
                product = lanes_add_dot(product, vector_load(series, STRETCH_PITCH, t),
                                        vector_load(series + lag, STRETCH_PITCH, t));
            }
            float overlap = (float)(length - lag) * chance;
            float correlation =
                complex_power(complex_scaled(lanes_complex_sum(product), 1 / (power * overlap)));
            added += correlation > 5 * chance ? correlation : 0;
        }
        sum += added;
    }
    /* Both signs of the lag, and a third more for the part that chance hides. */
    return 1 + 2.6F * sum;
}

/* 1 for noise of a steady level. Bursts, a taper or padding leave fewer snapshots that matter. */
TEAM float burstiness(const float *series, int length) {
    lanes powers = lanes_of(0);
    lanes squares = powers;
    FOR_LANES (t, STRETCH) {
        lanes power = lanes_power(vector_load(series, STRETCH_PITCH, t));
        powers += power;
        squares += power * power;
    }
    float kurtosis = (float)length * lanes_sum(squares) / (2 * square(lanes_sum(powers)));
    return kurtosis > 1 + 3 * reciprocal_root((float)length) ? 1.3F * kurtosis : 1;
}

/* Listens in the noise subspace only, since a steady carrier is a source and not coloured noise.
 * Where a `faint` source is at stake, it also listens to the level across the whole frame. */
TEAM float snapshots_per_independent(const subspace *self, const array_model *model,
                                     const subspace_input *in, int count, bool faint,
                                     float *scratch) {
    int samples = in->frame->samples;
    if (samples < SHORTEST_STRETCH) {
        return 1;
    }
    float *beam = scratch + 2 * STRETCH_PITCH;
    make_deaf_beam(self, model, count, beam);

    /* A long correlation is measured again on a longer stretch with wider steps. */
    int length = min_int(samples, STRETCH);
    int widest = samples / length;
    float correlation = 0;
    for (int stride = 1;;) {
        team_sync();
        listen_along(model, in, count, beam, length, stride, scratch);
        float steps = correlation > 0 ? 0 : correlation_length(scratch, length);
        int wider = steps < 4 ? 0 : min_int((int)((float)stride * steps / 2), widest);
        correlation = wider > stride || correlation > 0 ? correlation : steps * (float)stride;
        if (correlation > 0 && (!faint || stride == widest)) {
            return correlation * (faint ? burstiness(scratch, length) : 1);
        }
        stride = correlation > 0 ? widest : wider;
    }
}

#endif
