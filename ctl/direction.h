/* The direction of a source on the command line. */
#ifndef CTL_DIRECTION_H
#define CTL_DIRECTION_H

#include "dsp/array/response.h"

#include <math.h>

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

#endif
