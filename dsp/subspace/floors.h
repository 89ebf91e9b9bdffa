/* Which eigenvalues are more than the channels' uneven noise floors explain. */
#ifndef DSP_SUBSPACE_FLOORS_H
#define DSP_SUBSPACE_FLOORS_H

#include "dsp/subspace/edge.h"

/* On more elements, no direction fits a loud channel. */
enum { MOST_ELEMENTS_TO_DOUBT = 16 };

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

/* Floors are taken to explain all of an excess where they show in this `share` of it. */
TEAM bool clears_uneven_floors(const subspace *self, const array_model *model,
                               const subspace_input *in, int k, float share) {
    float excess = self->values[k - 1] / noise_under(self, model, k, self->snapshots) - 1;
    /* With few eigenvalues left, floors could explain anything. But real ones differ by less, and
     * show in the channels' powers. */
    return excess > 15 ||
           spread_of_powers(self, model, in) <
               0.25F * self->values[k - 1] * excess / (1 + excess) ||
           excess * (1 - share_from_floors(self, model, in, k) / share) > LEAST_EXCESS;
}

/* How many of the first `most` are clearly no floors. The count asks only of its weakest
 * eigenvalue, and less strictly, so several floors of up to 6 dB over the lowest can pass it
 * together. */
TEAM int count_above_floors(const subspace *self, const array_model *model,
                            const subspace_input *in, int most) {
    float by_chance = 4 * self->noise * reciprocal_root(self->snapshots);
    if (self->live > MOST_ELEMENTS_TO_DOUBT || spread_of_powers(self, model, in) < by_chance) {
        return most;
    }
    FOR_ROLLED (k, most) {
        if (self->values[k] < 5 * self->noise &&
            !clears_uneven_floors(self, model, in, k + 1, 0.4F)) {
            return k;
        }
    }
    return most;
}

#endif
