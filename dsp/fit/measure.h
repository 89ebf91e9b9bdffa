/* What is reported of each source in the chosen model: its angles, their sigmas and its level. */
#ifndef DSP_FIT_MEASURE_H
#define DSP_FIT_MEASURE_H

#include "dsp/fit/refine.h"

/* The deviation of an angle about which nothing is known. */
#define WIDEST_SIGMA_DEG 103.9F
/* Noise can carry a source on the edge of the scan this many sigmas beyond it, within limits. */
#define EDGE_SIGMAS 4.0F
#define LEAST_EDGE_DEG 0.01F
#define MOST_EDGE_DEG 5.0F

TEAM float sigma_deg_of(float variance) {
    return variance > 0 ? at_most((float)DEGREES_PER_RADIAN * sqrtf(variance), WIDEST_SIGMA_DEG)
                        : WIDEST_SIGMA_DEG;
}

TEAM bool lies_in_scan(const placement *place, const doa_source *source) {
    return place->beyond_azimuth_deg <=
               clamp(EDGE_SIGMAS * source->azimuth_sigma_deg, LEAST_EDGE_DEG, MOST_EDGE_DEG) &&
           place->beyond_elevation_deg <=
               clamp(EDGE_SIGMAS * source->elevation_sigma_deg, LEAST_EDGE_DEG, MOST_EDGE_DEG);
}

/* Sets a source's angles and their sigmas, from its variances along the two tangents. Returns
 * whether it lies in the scan. */
TEAM bool place_source(const scan_region *scan, vec3 u, float first, float second,
                       doa_source *source) {
    placement place = region_place(scan, u);
    float level2 = at_least(u.x * u.x + u.y * u.y, 1e-30F);
    source->direction = place.angles;
    source->azimuth_sigma_deg = scans_azimuth(scan) ? sigma_deg_of(first / level2) : NAN;
    source->elevation_sigma_deg =
        scans_elevation(scan) ? sigma_deg_of(scans_azimuth(scan) ? second : first) : NAN;
    source->first_alias = source->alias_count = 0;
    source->frequency_hz = source->bandwidth_hz = NAN;
    source->band = NO_BAND;
    /* Nothing lies beyond a whole scan, though errors can carry a source over its horizon. */
    return !scan->partial || lies_in_scan(&place, source);
}

TEAM measured_source measure_source(const fit_state *self, int source) {
    const projection *fit = &self->projected;
    const scan_region *scan = &self->model.scan;
    measured_source found = ZEROED;
    float share = 0;
    FOR_ROLLED (k, self->target.rank) {
        float part = complex_power(amplitude_of(fit, source, k));
        found.power += part * (self->target.knows_noise ? signal_power(self->in.signal, k)
                                                        : self->target.values[k]);
        found.misfit += part * self->weights[k] * self->current.residuals[k];
        share += part * self->weights[k];
    }
    found.power = at_least(found.power, 1e-20F);
    found.misfit /= at_least(share, 1e-30F);
    int first = free_angles(scan) * source;
    int second = first + scans_both(scan);
    found.shown = place_source(scan, self->current.directions[source],
                               matrix_entry(&fit->normal, first, first).re / 2,
                               matrix_entry(&fit->normal, second, second).re / 2, &found.reported);
    return found;
}

/* Fills `sources` from `current`, which has just been refined or evaluated. */
CREW void fit_measure(fit_state *self) {
    FOR_CREW (source, self->current.count) {
        self->sources[source] = measure_source(self, source);
    }
    crew_sync();
}

/* One noise eigenvalue. Eigenvectors that hold no source are noise too, but where there are more
 * signals than room for them, they are more likely those. */
TEAM float fitted_noise(const fit_state *self) {
    const subspace *signal = self->in.signal;
    const source_model *model = &self->current;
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
