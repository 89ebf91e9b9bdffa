/* Before and after the solver: the weights that prepare a matrix, and a library's eigenpairs. */
#ifndef DSP_SUBSPACE_SUBSPACE_H
#define DSP_SUBSPACE_SUBSPACE_H

#include "dsp/covariance/matrix.h"
#include "dsp/subspace/record.h"
#include "dsp/vector.h"

/* A channel whose antenna is off still has its receiver's noise, but shares nothing with the rest.
 */
TEAM bool channel_is_dead(const complex32 *matrix, int size, float strongest, float snapshots,
                          int channel) {
    size_t stride = 2 * ((size_t)size + 1);
    if (!channel_is_weak(&matrix->re, stride, size, strongest, channel, 4)) {
        return false;
    }
    bool weak = channel_is_weak(&matrix->re, stride, size, strongest, channel, DEAD_POWER_RATIO);
    float unit = reciprocal_root(diagonal_of(matrix, size, channel));
    float coherence = -1;
    FOR_ROLLED (k, weak ? 0 : size) {
        float norm = unit * reciprocal_root(at_least(diagonal_of(matrix, size, k), 1e-30F));
        coherence += complex_power(complex_scaled(matrix[(size_t)k * size + channel], norm));
    }
    return weak || coherence < (float)(size - 1) * at_most(0.003F + 5 / snapshots, 0.1F);
}

/* Sets each live channel's weight to its power and the others' to 0, and counts the live ones. */
TEAM int weigh_by_life(const array_model *model, const subspace_input *in, float *weights) {
    /* Forward-backward averaging hides a dead channel behind its partner, and spoils both. */
    bool paired = model->forward_backward && !model_smooths(model);
    const complex32 *judged = paired ? in->covariance : in->matrix;

    float strongest = 0;
    FOR_EACH (i, model->size) {
        strongest = at_least(diagonal_of(judged, model->size, i), strongest);
    }
    strongest = team_max(strongest);

    float live = 0;
    FOR_EACH (i, model->pitch) {
        int silent = in->frame->silent_element;
        bool dead = i >= model->size || (silent != NO_ELEMENT && shifts_reach(model, i, silent));
        FOR_ROLLED (side, dead ? 0 : 1 + paired) {
            dead |= channel_is_dead(judged, model->size, strongest, in->frame->snapshots,
                                    side == 0 ? i : model->opposite[i]);
        }
        weights[i] = dead ? 0 : diagonal_of(in->matrix, model->size, i);
        live += dead ? 0.0F : 1.0F;
    }
    team_sync();
    return (int)team_sum(live);
}

/* The mean squared correlation between channels, from a sample of the rows. */
TEAM float mean_coherence(const complex32 *matrix, const float *powers, int size) {
    float sum = 0;
    float pairs = 0;
    for (int i = 0; i < size; i += 1 + size / 16) {
        FOR_EACH (k, size) {
            if (k != i && powers[i] > 0 && powers[k] > 0) {
                float norm = reciprocal_root(powers[i]) * reciprocal_root(powers[k]);
                sum += complex_power(complex_scaled(matrix[(size_t)i * size + k], norm));
                pairs += 1;
            }
        }
    }
    return team_sum(sum) / at_least(team_sum(pairs), 1);
}

/* Where noise dominates, a channel's power is its noise floor, so uneven floors can be levelled.
 * Under strong sources the powers tell of the sources, and levelling would tilt the noise. */
TEAM bool floors_are_uneven(const array_model *model, const subspace_input *in, const float *powers,
                            int live, float mean_power) {
    float variance = 0;
    FOR_EACH (i, model->size) {
        variance += powers[i] > 0 ? square(powers[i] / mean_power - 1) : 0;
    }
    float chance = 1 / in->frame->snapshots;
    return team_sum(variance) > 3 * chance * (float)live &&
           mean_coherence(in->matrix, powers, model->size) < 0.1F + chance;
}

/* Starts a subspace: leaves out dead channels, and levels uneven noise floors. */
TEAM void subspace_weigh(subspace *self, const array_model *model, const subspace_input *in) {
    float *weights = subspace_weights(self);
    int live = weigh_by_life(model, in, weights);
    float trace = 0;
    FOR_EACH (i, model->size) {
        trace += weights[i];
    }
    float mean_power = team_sum(trace) / (float)max_int(live, 1);
    bool level = live > 1 && floors_are_uneven(model, in, weights, live, mean_power);
    team_sync();

    float length = 0;
    FOR_EACH (i, model->size) {
        weights[i] = weights[i] > 0 ? (level ? mean_power / weights[i] : 1) : 0;
        length += weights[i];
    }
    length = at_least(team_sum(length), 1);
    FOR_EACH (i, model->size) {
        weights[i] = sqrtf(weights[i] / length);
    }
    if (team_leads()) {
        self->live = live;
        self->known = self->count = 0;
        self->solved = live < 2;
        self->scale = live > 0 ? mean_power * (float)live / length : 1;
        self->rest = 1;
        self->snapshots = in->frame->snapshots;
    }
    team_sync();
}

/* How many leading eigenvalues the count needs. */
TEAM int subspace_wanted(const subspace *self, const array_model *model) {
    return min_int(model->capacity, self->live - 1);
}

/* The sum of the eigenvalues after the first `count`, but not under float's own rounding. */
TEAM float subspace_tail(const subspace *self, int count) {
    float tail = self->rest;
    FOR_ROLLED (back, self->known - count) {
        tail += self->values[self->known - 1 - back];
    }
    return at_least(tail, 1e-7F);
}

/* Takes the leading pairs from a library's whole decomposition, which is in ascending order. The
 * library reads our rows as columns, so it has solved the conjugate matrix. Should even the library
 * not converge, the frame has no subspace. */
TEAM void subspace_adopt(subspace *self, const array_model *model, bool converged,
                         const float *values, const complex32 *vectors) {
    int size = model->size;
    int known = converged ? max_int(subspace_wanted(self, model), 0) : 0;
    FOR_ROLLED (k, known) {
        const complex32 *from = vectors + (size_t)(size - 1 - k) * size;
        float *to = subspace_vector(self, model, k);
        FOR_EACH (i, model->pitch) {
            to[i] = i < size ? from[i].re : 0;
            to[model->pitch + i] = i < size ? -from[i].im : 0;
        }
    }
    FOR_EACH (k, known) {
        self->values[k] = values[size - 1 - k];
    }
    float rest = 0;
    FOR_EACH (k, size - known) {
        rest += values[k];
    }
    rest = team_sum(rest);
    if (team_leads()) {
        self->known = known;
        self->rest = rest;
        self->solved = true;
    }
    team_sync();
}

#endif
