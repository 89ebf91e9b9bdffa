/* How many of a frame's snapshots are independent. Noise that fills only part of the band spreads
 * its eigenvalues as a shorter frame would, and they would pass for sources. */
#ifndef DSP_MUSIC_WHITENESS_H
#define DSP_MUSIC_WHITENESS_H

#include "dsp/music/subspace.h"

enum {
    STRETCH = 128,
    SHORTEST_STRETCH = 16,
    STRETCH_PITCH = STRETCH + STRETCH / 2, /* zeros follow, so that any lag can be read */
};

PORTABLE int whiteness_scratch_floats(const array_model *model) {
    return 2 * model->pitch + 2 * STRETCH_PITCH;
}

/* Writes every `stride`th output of the beam to `series`. */
TEAM void listen_along(const array_model *model, const subspace_input *in, const float *beam,
                       int length, int stride, float *series) {
    FOR_EACH(t, STRETCH_PITCH) {
        complex32 sum = complex_of(0, 0);
        int at = t * stride;
        size_t segment = at < in->segment_length ? 0 : at / in->segment_length;
        size_t offset = at + segment * (model->elements - 1) * in->segment_length;
        for (int i = 0; t < length && i < model->size; i++) {
            size_t row = (size_t)model_element(model, i) * in->segment_length;
            sum = complex_add_dot(sum, complex_of(beam[i], beam[model->pitch + i]),
                                  in->samples[offset + row]);
        }
        series[t] = sum.re;
        series[STRETCH_PITCH + t] = sum.im;
    }
    team_sync();
}

/* The sum of the squared autocorrelation over all lags: 1 for white noise, and 1/B for noise in a
 * share B of the band. It stops where three lags in a row are within chance. */
TEAM float correlation_length(const float *series, int length) {
    float power = vector_power(series, length, STRETCH_PITCH);
    float chance = 1 / (float)length;
    float sum = 0;
    for (int lag = 1, quiet = 0; power > 0 && lag < length / 2 && quiet < 3; lag++) {
        complex32 product = vector_dot(series, series + lag, length, STRETCH_PITCH);
        float overlap = (float)(length - lag) * chance;
        float correlation = complex_power(complex_scaled(product, 1 / (power * overlap)));
        bool real = correlation > 5 * chance;
        sum += real ? correlation : 0;
        quiet = real ? 0 : quiet + 1;
    }
    /* Both signs of the lag, and a third more for the part that chance hides. */
    return 1 + 2.6F * sum;
}

/* Listens in the noise subspace only, since a steady carrier is a source and not coloured noise. */
TEAM float snapshots_per_independent(const subspace *self, const array_model *model,
                                     const subspace_input *in, int count, float *scratch) {
    int samples = in->frame->samples;
    if (samples < SHORTEST_STRETCH) {
        return 1;
    }
    const float *weights = subspace_weights(self);
    float *beam = scratch;
    float *series = scratch + 2 * model->pitch;
    vector_scatter(beam, weights, 0, model->size, model->pitch);
    vector_project_off(beam, subspace_vector(self, model, 0), count, model->size, model->pitch);
    float unit = reciprocal_root(self->scale);
    FOR_LANES(i, model->size) {
        vector_store(
            beam, model->pitch, i,
            lanes_scaled(vector_load(beam, model->pitch, i), lanes_load(weights + i) * unit));
    }

    /* A long correlation is measured again on a longer stretch with wider steps. */
    int length = min_int(samples, STRETCH);
    for (int stride = 1;;) {
        team_sync();
        listen_along(model, in, beam, length, stride, series);
        float steps = correlation_length(series, length);
        int wider = (int)at_most((float)stride * steps / 2, (float)(samples / length));
        if (steps < 4 || wider <= stride) {
            return steps * (float)stride;
        }
        stride = wider;
    }
}

#endif
