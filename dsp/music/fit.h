/* Whether a narrowband peak fits the signal subspace well enough to be a source. */
#ifndef DSP_MUSIC_FIT_H
#define DSP_MUSIC_FIT_H

#include "dsp/music/report.h"

/* How closely a peak must fit where it is so weak that the array's own faults may have made its
 * eigenvalue, as uneven floors do. */
TEAM float misfit_beyond_chance(const null_spectrum *spectrum, const candidate *found) {
    const subspace *signal = spectrum->signal;

    if (found->faintness < 0.01F) {
        return 1;
    }
    /* Some direction fits a spurious vector this well in about one frame of 250. */
    float freedom = (float)(signal->live - signal->count) -
                    (has_second_tangent(&spectrum->model->scan) ? 0.9F : 0.5F);
    return exp2f(-8 / freedom);
}

/* Whether noise alone accounts for what is left of a null. */
TEAM bool fits_within_noise(const null_spectrum *spectrum, const candidate *found, float null) {
    float noises = (float)(spectrum->signal->live - spectrum->signal->count);
    return null <= (2 * noises + 6) * found->wander / spectrum->model->precision_gain + 1e-9F;
}

/* Misfits are given as a share of that of a direction taken at random. `best` is the first peak's.
 */
TEAM bool fits_as_a_source(const null_spectrum *spectrum, const candidate *found, float null,
                           float misfit, int kept, float best) {
    const subspace *signal = spectrum->signal;
    float signals = (float)(signal->count - kept);
    float noises = (float)(signal->live - signal->count);
    float clear_of_chance = 1 - 4 * sqrtf(signals / (noises * (signals + noises + 1)));

    /* The best peak is a source even on a badly calibrated array, unless it may be the sidelobe of
     * one beyond the scan. The others share its calibration. */
    float by_calibration =
        spectrum->model->scan.partial ? 0.35F : clamp(clear_of_chance, 0.5F, 0.8F);
    if (kept > 0) {
        by_calibration =
            clamp(5 * best, at_most(misfit_beyond_chance(spectrum, found), 0.15F), 0.5F);
    }
    /* A faint source fits loosely, from noise that is known or from a noise field that is not. */
    bool by_noise = fits_within_noise(spectrum, found, null) && misfit <= 0.35F;
    return by_noise ||
           misfit <= at_least(at_most(2 * found->faintness, clear_of_chance), by_calibration);
}

#endif
