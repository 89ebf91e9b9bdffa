/* Smoothing and forward-backward averaging turn gain and phase errors into weak eigenvalues. The
 * same errors keep the strong sources from fitting the strong vectors alone. */
#ifndef DSP_MUSIC_SPURS_H
#define DSP_MUSIC_SPURS_H

#include "dsp/music/candidates.h"
#include "dsp/subspace/edge.h"

/* Of all the signals' power. Errors of 1 dB and 5 degrees stay under it. */
#define STRONGEST_SPUR 0.015F
/* The largest spur holds about three axes' worth, and a null shows so few axes that it can make the
 * errors look 25 times too small. */
#define SPUR_OVER_ERRORS 80.0F

/* The errors' power along one axis, beyond what noise explains. */
TEAM float array_errors(const source_list *self, int strong) {
    const array_model *model = self->list.spectrum.model;
    const subspace *signal = self->list.spectrum.signal;
    /* A weak echo bends the strong vectors too, but unlike errors it needs only one more vector. */
    bool may_be_echo =
        signal->count == strong + 1 && model->looks >= 3 && signal->live - signal->count >= 4;
    float errors = 0;
    FOR_EACH (rank, self->count) {
        float outside = null_in_first(self, rank, strong);
        outside =
            may_be_echo ? at_most(3 * null_in_first(self, rank, strong + 1), outside) : outside;
        float beam_power = 0;
        FOR_ROLLED (k, strong) {
            beam_power += share_along(self, rank, k) * signal->values[k];
        }
        bool telling = outside < 0.1F && beam_power > signal->values[0] / 2;
        errors = telling ? at_least((outside - 1e-10F) * beam_power, errors) : errors;
    }
    return team_max(errors) / model->error_axes - 1.5F * signal->noise / signal->snapshots;
}

TEAM int count_above(const subspace *signal, float power) {
    float count = 0;
    FOR_EACH (k, signal->count) {
        count += signal_power(signal, k) > power;
    }
    return max_int((int)team_sum(count), 1);
}

/* How many of the counted eigenvalues are too large to be spurs. */
TEAM int count_above_spurs(const source_list *self) {
    const array_model *model = self->list.spectrum.model;
    const subspace *signal = self->list.spectrum.signal;
    if (!model_combines(model)) {
        return signal->count;
    }
    float power = 0;
    FOR_EACH (k, signal->count) {
        power += signal_power(signal, k);
    }
    float strongest = STRONGEST_SPUR * team_sum(power);
    int strong = count_above(signal, strongest);
    /* Weak vectors that fill all the room there is are no few sources. */
    if (signal->count == signal->live - 1 && signal->count - strong > 1) {
        return strong;
    }
    float spur = at_most(SPUR_OVER_ERRORS * array_errors(self, strong), strongest);
    /* Errors are the same in every snapshot, so they spread as the noise of a single one does. */
    return max_int(count_above(signal, spur), count_by_values(signal, model, signal->count, 1));
}

#endif
