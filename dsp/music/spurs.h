/* Smoothing and forward-backward averaging turn gain and phase errors into weak sources. The same
 * errors keep the strong sources from fitting the strong vectors alone, by about as much. */
#ifndef DSP_MUSIC_SPURS_H
#define DSP_MUSIC_SPURS_H

#include "dsp/music/null.h"

/* Of the trace. Errors of 1 dB and 5 degrees stay under it. */
#define STRONGEST_SPUR 0.015F

/* How far the strongest peaks lie outside the first `strong` vectors, beyond what noise explains.
 */
TEAM float array_errors(const array_model *model, const subspace *signal,
                        const complex32 *coordinates, int peaks, int strong) {
    float errors = 0;
    FOR_EACH (rank, peaks) {
        float outside = 1;
        float beam_power = 0;
        FOR_ROLLED (k, strong) {
            float share = complex_power(coordinates[rank * model->capacity + k]);
            outside -= share;
            beam_power += share * signal->values[k];
        }
        errors = outside < 0.1F && beam_power > signal->values[0] / 2 ? at_least(outside, errors)
                                                                      : errors;
    }
    float wander = signal->noise / (signal->values[strong - 1] * signal->snapshots);
    return team_max(errors) -
           (float)(2 * (signal->live - strong) + 4) * wander / model->precision_gain - 5e-7F;
}

TEAM int count_above(const subspace *signal, float power) {
    float count = 0;
    FOR_EACH (k, signal->count) {
        count += signal_power(signal, k) > power;
    }
    return max_int((int)team_sum(count), 1);
}

/* `coordinates` has a row for each of the measured peaks. */
TEAM int count_without_spurs(const array_model *model, const subspace *signal,
                             const complex32 *coordinates, int peaks) {
    if (!model_combines(model) || model->fixed_count > 0 || peaks == 0) {
        return signal->count;
    }
    int strong = count_above(signal, STRONGEST_SPUR);
    /* Weak vectors that fill all the room there is are no few sources. */
    if (signal->count == signal->live - 1 && signal->count - strong > 1) {
        return strong;
    }
    return count_above(signal, at_most(80 * array_errors(model, signal, coordinates, peaks, strong),
                                       STRONGEST_SPUR));
}

#endif
