/* Which eigenvalues are beyond the reach of white noise. */
#ifndef DSP_SUBSPACE_EDGE_H
#define DSP_SUBSPACE_EDGE_H

#include "dsp/subspace/subspace.h"

/* However long the frame, real noise is never quite white across the channels. */
#define LEAST_EXCESS 0.25F
/* Below this share of the trace, an eigenvalue may be float's rounding. */
#define ROUNDING_SHARE 2e-6F

/* The noise eigenvalue if `count` sources are present, which have taken some of the noise along. */
TEAM float noise_under(const subspace *self, const array_model *model, int count, float snapshots) {
    float looks = snapshots * model->looks;
    if (looks < (float)count + 0.5F) {
        return NAN;
    }
    float freedom = (float)(self->live - count) * (looks - (float)count);
    return subspace_tail(self, count) * looks / freedom;
}

/* Whether the `k`th eigenvalue, from 1, is beyond what noise gives once in 500 frames. The limit is
 * the Tracy-Widom edge, widened for the error in the noise level. */
TEAM bool clears_noise_edge(const subspace *self, const array_model *model, int k,
                            float snapshots) {
    float all_looks = snapshots * model->looks;
    float looks = (all_looks - (float)(k - 1)) / model->overlap;
    float freedom = (float)(self->live - k) * (all_looks - (float)k) / model->overlap;
    float value = self->values[k - 1];
    float tail = subspace_tail(self, k);
    float ratio =
        value / noise_under(self, model, k, snapshots) * tail / (tail + ROUNDING_SHARE / 2);
    if (!(ratio > 1 + LEAST_EXCESS) || value < ROUNDING_SHARE) {
        return false;
    }
    float root_looks = sqrtf(looks);
    float root_channels = sqrtf((float)(self->live - k + 1));
    float centre = root_looks + root_channels;
    float edge = centre * (centre + cbrtf(1 / root_looks + 1 / root_channels));
    float doubt = expf(1.7F / sqrtf(freedom) + 4 / freedom);
    return ratio > edge * doubt * model->overlap / all_looks;
}

/* The most sources that the eigenvalues alone allow, up to `most`. It counts down, since many
 * equal sources hide each other from a test that starts at the top. */
TEAM int count_by_values(const subspace *self, const array_model *model, int most,
                         float snapshots) {
    if (model->fixed_count > 0) {
        return min_int(most, (int)at_most(ceilf(self->snapshots * model->looks), MAX_SOURCES));
    }
    int count = 0;
    FOR_EACH (back, most) {
        count = count == 0 && clears_noise_edge(self, model, most - back, snapshots) ? most - back
                                                                                     : count;
    }
    return (int)team_max((float)count);
}

#endif
