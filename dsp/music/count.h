/* How many eigenvalues belong to sources. docs/accuracy.md explains the rule. */
#ifndef DSP_MUSIC_COUNT_H
#define DSP_MUSIC_COUNT_H

#include "dsp/music/whiteness.h"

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

/* The share of the `k`th eigenvalue's excess that uneven noise floors explain: near 0 for a source,
 * which reaches all channels alike, and near 1 for a channel that is louder than the others. */
TEAM float share_from_floors(const subspace *self, const array_model *model,
                             const subspace_input *in, int k) {
    float heard = 0;
    FOR_EACH (i, model->size) {
        float power = subspace_entry(self, in->matrix, model->size, i, i).re;
        float room = 1;
        float share = 0;
        FOR_ROLLED (j, k) {
            const float *vector = subspace_vector(self, model, j);
            share = square(vector[i]) + square(vector[model->pitch + i]);
            power -= j < k - 1 ? share * self->values[j] : 0;
            room -= j < k - 1 ? share : 0;
        }
        heard += share * power / at_least(room, 1e-3F);
    }
    float even = subspace_tail(self, k - 1) / (float)(self->live - k + 1);
    return at_least((team_sum(heard) - even) / (self->values[k - 1] - even), 0);
}

/* The gap between the strongest and the weakest live channel, as a share of the trace. */
TEAM float spread_of_powers(const subspace *self, const array_model *model,
                            const subspace_input *in) {
    float most = 0;
    float least = INFINITY;
    FOR_EACH (i, model->size) {
        float power = diagonal_of(in->matrix, model->size, i);
        most = at_least(power, most);
        least = subspace_weights(self)[i] > 0 ? at_most(power, least) : least;
    }
    most = team_max(most);
    return (most + team_max(-least)) / (most * (float)self->live);
}

TEAM bool clears_uneven_floors(const subspace *self, const array_model *model,
                               const subspace_input *in, int k) {
    float excess = self->values[k - 1] / noise_under(self, model, k, self->snapshots) - 1;
    /* With few eigenvalues left, floors could explain anything. But real ones differ by less, and
     * show in the channels' powers. */
    return excess > 15 ||
           spread_of_powers(self, model, in) <
               0.25F * self->values[k - 1] * excess / (1 + excess) ||
           excess * (1 - share_from_floors(self, model, in, k) / 0.8F) > LEAST_EXCESS;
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

TEAM int count_sources(const subspace *self, const array_model *model, const subspace_input *in,
                       int most, float snapshots) {
    for (;;) {
        int count = count_by_values(self, model, most, snapshots);
        if (model->fixed_count > 0 || count == 0 || clears_uneven_floors(self, model, in, count)) {
            return count;
        }
        most = count - 1;
    }
}

/* Ends a solved subspace with its count, its noise level and its independent snapshots. */
TEAM void subspace_count(subspace *self, const array_model *model, const subspace_input *in,
                         float *scratch) {
    float snapshots = self->snapshots;
    int count = self->known;
    /* The first count says where the noise is, and a second follows if that noise is not white. */
    FOR_ROLLED (pass, 2) {
        count = count_sources(self, model, in, count, snapshots);
        /* With no noise above rounding, the noise subspace holds only a trace of the sources. */
        if (pass > 0 || count == 0 || subspace_tail(self, count) <= ROUNDING_SHARE) {
            break;
        }
        bool faint = model->fixed_count == 0 &&
                     self->values[count - 1] < 20 * noise_under(self, model, count, snapshots);
        float independent =
            snapshots / snapshots_per_independent(self, model, in, count, faint, scratch);
        independent = at_least(independent, (float)count + 3);
        if (independent >= snapshots) {
            break;
        }
        snapshots = independent;
    }
    float noise = self->live > 0 ? noise_under(self, model, count, snapshots) : NAN;
    team_sync();
    if (team_leads()) {
        self->count = count;
        self->noise = noise;
        self->snapshots = snapshots;
    }
    team_sync();
}

#endif
