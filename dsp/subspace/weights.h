/* The weights that prepare a matrix for the solver: they leave out dead channels, and level uneven
 * noise floors. */
#ifndef DSP_SUBSPACE_WEIGHTS_H
#define DSP_SUBSPACE_WEIGHTS_H

#include "dsp/covariance/matrix.h"
#include "dsp/subspace/record.h"
#include "dsp/vector.h"

/* A channel whose antenna is off still has its receiver's noise. It is 6 dB under the others, and
 * its mean coherence with them is no more than chance and a little crosstalk give. */
#define UNPLUGGED_POWER_RATIO 4.0F
#define CROSSTALK_COHERENCE 0.003F
/* Under this mean coherence, a channel's power is mostly its noise. */
#define NOISY_COHERENCE 0.1F
/* How many times its value by chance a coherence, or the variance of the powers, has to be. */
#define COHERENCE_OVER_CHANCE 5.0F
#define UNEVENNESS_OVER_CHANCE 3.0F

TEAM bool channel_is_dead(const complex32 *matrix, int size, float strongest, float snapshots,
                          int channel) {
    size_t stride = 2 * ((size_t)size + 1);
    if (!channel_is_weak(&matrix->re, stride, size, strongest, channel, UNPLUGGED_POWER_RATIO)) {
        return false;
    }
    bool weak = channel_is_weak(&matrix->re, stride, size, strongest, channel, DEAD_POWER_RATIO);
    float unit = reciprocal_root(diagonal_of(matrix, size, channel));
    float coherence = -1;
    FOR_ROLLED (k, weak ? 0 : size) {
        float norm = unit * reciprocal_root(at_least(diagonal_of(matrix, size, k), 1e-30F));
        coherence += complex_power(complex_scaled(matrix[(size_t)k * size + channel], norm));
    }
    return weak || coherence < (float)(size - 1) *
                                   at_most(CROSSTALK_COHERENCE + COHERENCE_OVER_CHANCE / snapshots,
                                           NOISY_COHERENCE);
}

/* Sets each live channel's weight to its power and the others' to 0, and counts the live ones. */
TEAM int weigh_by_life(const array_model *model, const subspace_input *in, float *weights) {
    float strongest = 0;
    FOR_EACH (i, model->size) {
        strongest = at_least(diagonal_of(in->matrix, model->size, i), strongest);
    }
    strongest = team_max(strongest);

    float live = 0;
    FOR_EACH (i, model->pitch) {
        bool dead = i >= model->size ||
                    channel_is_dead(in->matrix, model->size, strongest, in->frame->snapshots, i);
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
    return team_sum(variance) > UNEVENNESS_OVER_CHANCE * chance * (float)live &&
           mean_coherence(in->matrix, powers, model->size) < NOISY_COHERENCE + chance;
}

/* For the leader: forgets the eigenpairs, so that the solver starts afresh. */
TEAM void subspace_reset(subspace *self, float snapshots) {
    self->known = self->detected = self->clear = self->count = self->vectors = self->surplus = 0;
    self->solved = self->live < 2;
    self->overflows = false;
    self->rest = 1;
    self->snapshots = snapshots;
}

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
        self->scale = live > 0 ? mean_power * (float)live / length : 1;
        self->whitened = self->one_sided = false;
        self->levelled = level;
        self->least_noise = 0;
        self->noise_share = 1;
        subspace_reset(self, in->frame->snapshots);
    }
    team_sync();
}

/* A channel with strong noise of its own has an eigenvector to itself. It is left out if it has
 * this many times the mean power, and under this share of a usual channel's part in the noise
 * subspace. */
#define NOISY_POWER_RATIO 1.5F
#define NOISY_CHANNEL_NULL 0.1F
/* With fewer dimensions, a channel can lie outside the noise subspace by chance. */
enum { FEWEST_NOISE_DIMENSIONS = 2 };

/* Returns whether it has left a channel out. The subspace then has to be solved again. */
TEAM bool drop_noisy_channel(subspace *self, const array_model *model, const subspace_input *in) {
    int noises = self->live - self->detected;
    float lowest = 0;
    int loudest = 0;
    FOR_EACH (i, model->size) {
        float power = subspace_entry(self, in->matrix, model->size, i, i).re;
        loudest = -power < lowest ? i : loudest;
        lowest = at_most(-power, lowest);
    }
    team_lowest(&lowest, &loudest);
    if (-lowest * (float)self->live < NOISY_POWER_RATIO || noises < FEWEST_NOISE_DIMENSIONS ||
        2 * self->live <= model->size) {
        return false;
    }
    float null = 1;
    FOR_ROLLED (k, self->detected) {
        null -= complex_power(vector_entry(subspace_vector(self, model, k), model->pitch, loudest));
    }
    if (null * (float)self->live > NOISY_CHANNEL_NULL * (float)noises) {
        return false;
    }
    float *weights = subspace_weights(self);
    float unit2 = 1 / (1 - square(weights[loudest]));
    float trace = 0;
    team_sync();
    FOR_EACH (i, model->size) {
        weights[i] *= i == loudest ? 0 : sqrtf(unit2);
        trace += square(weights[i]) * diagonal_of(in->matrix, model->size, i);
    }
    trace = team_sum(trace);
    if (team_leads()) {
        self->scale = trace;
        self->live--;
    }
    return true;
}

/* The mean power of the live channels' noise, in the units of the frame's matrix. */
TEAM float channel_power(const array_model *model, const subspace *self, float eigenvalue) {
    float length = 0;
    FOR_EACH (i, model->size) {
        float weight = subspace_weights(self)[i];
        length += weight > 0 ? 1 / square(weight) : 0;
    }
    return eigenvalue * self->scale * team_sum(length) / (float)self->live;
}

#endif
