/* A source as it is reported: its angles in the scan, their sigmas, and its aliases. */
#ifndef DSP_FIT_REPORT_H
#define DSP_FIT_REPORT_H

#include "dsp/array/region.h"
#include "dsp/batch.h"

typedef struct {
    doa_source reported;
    float power;    /* in any unit that the frame's sources share */
    float variance; /* of each entry of its steering vector, as the frame shows that */
    bool shown;
    int first_alias, alias_end; /* in a list of directions, of which some may lie beyond the scan */
} measured_source;

/* The deviation of an angle about which nothing is known. */
#define WIDEST_SIGMA_DEG 103.9F
/* Noise can carry a source on the edge of the scan this many sigmas beyond it, within limits. */
#define EDGE_SIGMAS 4.0F
#define LEAST_EDGE_DEG 0.01F
#define MOST_EDGE_DEG 5.0F

PORTABLE float sigma_deg_of(float variance) {
    return variance > 0 ? at_most((float)DEGREES_PER_RADIAN * sqrtf(variance), WIDEST_SIGMA_DEG)
                        : WIDEST_SIGMA_DEG;
}

PORTABLE bool lies_in_scan(const placement *place, const doa_source *source) {
    return place->beyond_azimuth_deg <=
               clamp(EDGE_SIGMAS * source->azimuth_sigma_deg, LEAST_EDGE_DEG, MOST_EDGE_DEG) &&
           place->beyond_elevation_deg <=
               clamp(EDGE_SIGMAS * source->elevation_sigma_deg, LEAST_EDGE_DEG, MOST_EDGE_DEG);
}

/* Sets a source's angles and their sigmas, from its variances along the two tangents. Returns
 * whether it lies in the scan. */
PORTABLE bool place_source(const scan_region *scan, vec3 u, float first, float second,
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

/* Returns how many lie in the scan, and writes those unless `out` is NULL. */
PORTABLE uint32_t write_aliases(const scan_region *scan, const measured_source *source,
                                const vec3 *aliases, doa_direction *out) {
    uint32_t count = 0;
    ROLLED
    for (int i = source->first_alias; i < source->alias_end; i++) {
        placement place = region_place(scan, aliases[i]);
        if (lies_in_scan(&place, &source->reported) && out != NULL) {
            out[count] = place.angles;
        }
        count += lies_in_scan(&place, &source->reported);
    }
    return count;
}

/* Writes one source in its place by power, if it is among the `most` strongest that are shown. */
PORTABLE void write_source(const scan_region *scan, const measured_source *sources, int count,
                           int index, const vec3 *aliases, int most, batch_findings out) {
    const measured_source *own = &sources[index];
    doa_source source = own->reported;
    int place = 0;
    source.first_alias = 0;
    ROLLED
    for (int i = 0; i < count; i++) {
        if (sources[i].shown &&
            (sources[i].power > own->power || (sources[i].power == own->power && i < index))) {
            place++;
            source.first_alias +=
                aliases != NULL ? write_aliases(scan, &sources[i], aliases, NULL) : 0;
        }
    }
    if (own->shown && place < most) {
        source.alias_count =
            aliases != NULL ? write_aliases(scan, own, aliases, out.aliases + source.first_alias)
                            : 0;
        out.sources[place] = source;
    }
}

PORTABLE int count_shown(const measured_source *sources, int count) {
    int shown = 0;
    ROLLED
    for (int i = 0; i < count; i++) {
        shown += sources[i].shown;
    }
    return shown;
}

#endif
