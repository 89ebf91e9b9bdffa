/* What is reported of each source in the chosen model: its angles, their sigmas and its level. */
#ifndef DSP_FIT_MEASURE_H
#define DSP_FIT_MEASURE_H

#include "dsp/fit/refine.h"

TEAM measured_source measure_source(const fit_state *self, int source) {
    const projection *fit = &self->projected;
    const scan_region *scan = &self->model->scan;
    measured_source found = ZEROED;
    float share = 0;
    FOR_ROLLED (k, self->target.rank) {
        float part = complex_power(amplitude_of(fit, source, k));
        found.power += part * (self->target.knows_noise ? signal_power(self->in.signal, k)
                                                        : self->target.values[k]);
        found.variance += part;
        share += part * self->weights[k];
    }
    found.power = at_least(found.power, 1e-20F);
    found.variance /= at_least(share, 1e-30F);
    int first = free_angles(scan) * source;
    int second = first + scans_both(scan);
    found.shown = place_source(scan, self->current->directions[source],
                               matrix_entry(&fit->normal, first, first).re / 2,
                               matrix_entry(&fit->normal, second, second).re / 2, &found.reported);
    return found;
}

/* Sets each source's `peak_db`, and returns the highest of their nulls. */
TEAM float measure_peaks(fit_state *self) {
    array_model scanned = model_combined(self->model);
    manifold array = manifold_of(&scanned, self->in.music, self->array.aperture);
    int count = self->current->count;
    FOR_TEAMS (source, count) {
        float null = null_at(&array, self->in.music, self->current->directions[source],
                             vector_in(self, self->projected.slopes, source));
        if (team_leads()) {
            self->sources[source].reported.peak_db = -decibels(clamp(null, ROUNDING_RESIDUAL, 1));
            self->steps[source] = null;
        }
    }
    crew_sync();
    float highest = 0;
    FOR_ROLLED (source, count) {
        highest = at_least(self->steps[source], highest);
    }
    return highest;
}

/* Fills `sources` from `current`, which has just been refined or evaluated. */
CREW void fit_measure(fit_state *self) {
    crew_sync();
    FOR_CREW (source, self->current->count) {
        self->sources[source] = measure_source(self, source);
    }
    crew_sync();
}

/* One noise eigenvalue. Eigenvectors that hold no source are noise too, but where there are more
 * signals than room for them, they are more likely those. */
TEAM float fitted_noise(const fit_state *self) {
    const subspace *signal = self->in.signal;
    const source_model *model = self->current;
    int rank = self->target.rank;
    if (!self->target.knows_noise) {
        return noise_left_by(self, model) * signal->noise_share;
    }
    if ((model->count >= rank && rank >= signal->count) ||
        (signal->surplus > 0 && model->count > 0)) {
        return signal->noise * signal->noise_share;
    }
    float left = signal->surplus > 0 ? 1 : subspace_tail(signal, rank);
    FOR_ROLLED (k, signal->surplus > 0 ? 0 : rank) {
        int better = 0;
        FOR_ROLLED (other, rank) {
            better += model->residuals[other] < model->residuals[k];
        }
        left += better >= model->count ? self->target.values[k] : 0;
    }
    return left / (float)(signal->live - min_int(model->count, rank)) * signal->noise_share;
}

#endif
