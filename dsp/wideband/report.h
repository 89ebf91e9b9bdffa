/* A peak as it is reported: its angles in the scan, their sigmas, and its aliases. */
#ifndef DSP_WIDEBAND_REPORT_H
#define DSP_WIDEBAND_REPORT_H

#include "dsp/fit/report.h"
#include "dsp/wideband/peaks.h"

typedef struct {
    doa_source source;
    int peak;
    bool in_scan;
    float faintness, wander;
    float power; /* in the units of the noise that it is written with */
} candidate;

/* The first-order error of MUSIC (Stoica and Nehorai, 1989). */
TEAM void set_sigmas(doa_source *source, const null_spectrum *spectrum, vec3 u,
                     const null_shape *shape) {
    const scan_region *scan = &spectrum->model->scan;
    float variance = shape->wander / 2;
    /* At endfire the first order says nothing, and the sphere's own bend limits the error. */
    float radial = TWO_PI * spectrum->aperture * sqrtf(at_least(region_extent2(scan, u), 0));
    float bend = 1.25F * radial * sqrtf(variance);
    float first = at_least(shape->sharpness.first, 0) + bend;
    float second = at_least(shape->sharpness.second, 0) + bend;
    float shared = scans_both(scan) ? square(shape->sharpness.cross) : 0;
    float level2 = scans_azimuth(scan) ? u.x * u.x + u.y * u.y : 1;
    float informations[2] = {(first - shared / at_least(second, 1e-30F)) * level2,
                             second - shared / at_least(first, 1e-30F)};
    float sigmas[2];
    for (int axis = 0; axis < 2; axis++) {
        float sigma = (float)DEGREES_PER_RADIAN * sqrtf(variance / informations[axis]);
        sigmas[axis] = isnan(variance) ? NAN : at_most(sigma, WIDEST_SIGMA_DEG);
    }
    source->azimuth_sigma_deg = scans_azimuth(scan) ? sigmas[0] : NAN;
    source->elevation_sigma_deg =
        !scans_elevation(scan) ? NAN : (scans_azimuth(scan) ? sigmas[1] : sigmas[0]);
}

/* Noise can carry a source on the edge of the scan a little beyond it. */
TEAM bool peak_in_scan(const placement *place, const doa_source *source) {
    return place->beyond_azimuth_deg <= clamp(4 * source->azimuth_sigma_deg, 0.01F, 5) &&
           place->beyond_elevation_deg <= clamp(4 * source->elevation_sigma_deg, 0.01F, 5);
}

/* From the shape at the peak's direction `u`. Its power is still to come. */
TEAM candidate candidate_of(const peak_list *list, int index, vec3 u, const null_shape *shape) {
    placement place = region_place(&list->spectrum.model->scan, u);
    candidate found = ZEROED;
    found.peak = index;
    found.source.frequency_hz = found.source.bandwidth_hz = NAN;
    found.source.band = NO_BAND;
    found.faintness = shape->faintness;
    found.wander = shape->wander;
    found.source.direction = place.angles;
    found.source.peak_db = -decibels(clamp(shape->value, 1e-12F, 1));
    set_sigmas(&found.source, &list->spectrum, u, shape);
    /* Nothing lies beyond a whole scan, though errors can carry a source over its horizon. */
    found.in_scan = !list->spectrum.model->scan.partial || peak_in_scan(&place, &found.source);
    return found;
}

/* Returns how many it wrote. */
TEAM int write_peak_aliases(const peak_list *list, const candidate *found, doa_direction *aliases) {
    int count = 0;
    FOR_ROLLED (i, list->alias_count) {
        if (list->aliases[i].peak == found->peak) {
            placement place = region_place(&list->spectrum.model->scan, list->aliases[i].direction);
            if (peak_in_scan(&place, &found->source)) {
                aliases[count++] = place.angles;
            }
        }
    }
    return count;
}

/* Writes the strongest candidates that lie in the scan, and returns how many. For the leader. */
TEAM uint32_t write_sources(const peak_list *list, candidate *candidates, int count, float noise,
                            batch_findings out) {
    uint32_t aliases = 0;
    FOR_ROLLED (written, list->spectrum.model->max_sources) {
        candidate *strongest = NULL;
        FOR_ROLLED (s, count) {
            if (candidates[s].in_scan &&
                (strongest == NULL || candidates[s].power > strongest->power)) {
                strongest = &candidates[s];
            }
        }
        if (strongest == NULL) {
            return written;
        }
        doa_source source = strongest->source;
        source.snr_db = decibels(strongest->power / noise);
        source.first_alias = aliases;
        source.alias_count = write_peak_aliases(list, strongest, out.aliases + aliases);
        aliases += source.alias_count;
        out.sources[written] = source;
        strongest->in_scan = false;
    }
    return list->spectrum.model->max_sources;
}

#endif
