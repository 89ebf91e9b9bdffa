/* The geometry of a simulated source, in float64 and apart from the estimator's own. */
#ifndef CTL_DIRECTION_H
#define CTL_DIRECTION_H

#include "core/result.h"
#include "dsp/array/settings.h"

#include <math.h>

#define RADIANS_PER_DEGREE (M_PI / 180)

static inline double angle_or_fixed(double angle_deg, angle_range scan) {
    if (!isnan(angle_deg))
        return angle_deg;
    return scan.from_deg == scan.to_deg ? scan.from_deg : 0;
}

/* An angle that is left out is the one that the scan holds fixed, or else 0. */
static inline doa_direction direction_on_scan(const array_settings *array, doa_direction given) {
    return (doa_direction){angle_or_fixed(given.azimuth_deg, array->azimuth),
                           angle_or_fixed(given.elevation_deg, array->elevation)};
}

typedef struct {
    double x, y, z;
} unit_vector;

static inline unit_vector toward(doa_direction source) {
    double azimuth = source.azimuth_deg * RADIANS_PER_DEGREE;
    double elevation = source.elevation_deg * RADIANS_PER_DEGREE;
    return (unit_vector){cos(elevation) * cos(azimuth), cos(elevation) * sin(azimuth),
                         sin(elevation)};
}

static inline double degrees_apart(doa_direction a, doa_direction b) {
    unit_vector u = toward(a), v = toward(b);
    double chord = hypot(hypot(u.x - v.x, u.y - v.y), u.z - v.z);
    return 2 * asin(fmin(1, chord / 2)) / RADIANS_PER_DEGREE;
}

/* How much sooner a wave from the source reaches this element than the first one. */
static inline double lead_s(const array_settings *array, uint32_t element, unit_vector source) {
    const double *at = array->positions_m[element], *first = array->positions_m[0];
    return ((at[0] - first[0]) * source.x + (at[1] - first[1]) * source.y +
            (at[2] - first[2]) * source.z) /
           array->speed_mps;
}

#endif
