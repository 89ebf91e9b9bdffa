/* How an array's elements lie in space: on a line, in a plane, or in three dimensions. */
#ifndef DSP_ARRAY_SHAPE_H
#define DSP_ARRAY_SHAPE_H

#include "dsp/array/settings.h"

#include <math.h>

typedef struct {
    uint32_t size;
    double centre_m[3];
    double extent_m;         /* rms, along the widest axis */
    double covariance[3][3]; /* in units of `extent_m` */
    double flat_variance;    /* along an axis with no more than this, the array counts as flat */
} array_shape;

/* The array's principal axes within the space that some directions span, widest first. */
typedef struct {
    int count;
    int wide; /* how many of them the array extends along */
    double variance[3];
    double axis[3][3];
} shape_axes;

array_shape shape_of(const array_settings *settings);

shape_axes shape_in_space(const array_shape *self);
shape_axes shape_from_above(const array_shape *self);
/* Within the directions that the scan's free angles sweep. */
shape_axes shape_in_scan(const array_shape *self, const array_settings *settings);

/* Finds each element's partner across the centre. False where one has none. */
bool shape_pair_opposites(const array_shape *self, const array_settings *settings, int *opposite);

/* The ranges that hold every direction that the array can tell apart, and no mirror image. */
void shape_default_scan(const array_shape *self, bool with_mirror, angle_range *azimuth,
                        angle_range *elevation);

void unit_toward(double azimuth_deg, double elevation_deg, double unit[3]);

/* The highest frequency that the config names, or 0. */
static inline double design_frequency_hz(const array_settings *settings) {
    double highest_hz = settings->band_hz.count > 0 ? 0 : settings->frequency_hz;
    for (uint32_t band = 0; band < settings->band_hz.count; band++) {
        highest_hz = fmax(settings->band_hz.edges_hz[band][1], highest_hz);
    }
    return highest_hz;
}

static inline double range_span_deg(angle_range range) {
    return range.to_deg - range.from_deg;
}

#endif
