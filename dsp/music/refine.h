/* From a starting direction to the bottom of its null, by Newton steps in the tangent plane, where
 * the pole and the seam are ordinary places. The scan's edges do not hold it back. */
#ifndef DSP_MUSIC_REFINE_H
#define DSP_MUSIC_REFINE_H

#include "dsp/music/null.h"

/* Distances on the scale of a beam are given in radians of rms phase across the array. */
#define LONGEST_STEP_PHASE 0.6F
#define LONGEST_STEP_RADIANS 0.25F
#define SETTLED_STEP_PHASE 1e-3F
enum { MOST_NEWTON_STEPS = 40 };

typedef struct {
    vec3 direction;
    float value;
    vec3 to_neighbour; /* a second null may lie this far to either side; 0 where none is near */
} refined_null;

TEAM bool has_second_tangent(const scan_region *scan) {
    return scans_azimuth(scan) && scans_elevation(scan);
}

/* The unit eigenvector (a, b) of the form's larger eigenvalue. */
TEAM void form_major_axis(form2 form, float *a, float *b) {
    float half_gap = (form.first - form.second) / 2;
    float radius = sqrtf(square(half_gap) + square(form.cross));
    float x = half_gap >= 0 ? half_gap + radius : form.cross;
    float y = half_gap >= 0 ? form.cross : radius - half_gap;
    float length2 = x * x + y * y;
    *a = length2 > 1e-36F ? x * reciprocal_root(length2) : 1;
    *b = length2 > 1e-36F ? y * reciprocal_root(length2) : 0;
}

/* The step along the principal axis (a, b). Off a ridge it goes downhill as far as it is trusted.
 */
TEAM vec3 step_on_axis(const null_shape *shape, const tangents *along, float a, float b,
                       float trust) {
    float slope = shape->slope[0] * a + shape->slope[1] * b;
    float curvature = form_along(shape->curvature, a, b);
    float beam = at_least(form_along(shape->beam, a, b), 1e-20F);
    float reach = trust * at_most(LONGEST_STEP_PHASE * reciprocal_root(beam), LONGEST_STEP_RADIANS);
    float length = fabsf(slope) < curvature * reach ? -slope / curvature : -copysignf(reach, slope);
    return vec3_plus(vec3_scaled(along->first, length * a), length * b, along->second);
}

TEAM vec3 newton_step(const scan_region *scan, const null_shape *shape, const tangents *along,
                      float trust) {
    if (!has_second_tangent(scan)) {
        return step_on_axis(shape, along, 1, 0, trust);
    }
    float a;
    float b;
    form_major_axis(shape->curvature, &a, &b);
    return vec3_plus(step_on_axis(shape, along, a, b, trust), 1,
                     step_on_axis(shape, along, -b, a, trust));
}

/* A second source close by takes the sharpness out of a null along the line that joins them, and
 * the closer it is, the more. */
TEAM vec3 guess_neighbour(const scan_region *scan, const null_shape *shape, const tangents *along) {
    float a = 1;
    float b = 0;
    if (has_second_tangent(scan)) {
        /* The axis on which `sharpness` over `beam` is least, in the basis that makes `beam` 1. */
        float floor = 1e-4F * (shape->beam.first + shape->beam.second);
        float unit = reciprocal_root(shape->beam.first + floor);
        float skew = -shape->beam.cross * unit * unit;
        float other = reciprocal_root(shape->beam.second + floor + skew * shape->beam.cross);
        form2 lost = {shape->beam.first - shape->sharpness.first,
                      shape->beam.cross - shape->sharpness.cross,
                      shape->beam.second - shape->sharpness.second};
        form2 level = {lost.first * unit * unit, (lost.first * skew + lost.cross) * unit * other,
                       form_along(lost, skew, 1) * other * other};
        form_major_axis(level, &a, &b);
        b *= other;
        a = a * unit + b * skew;
    }
    float beam = form_along(shape->beam, a, b);
    float kept = form_along(shape->sharpness, a, b) / beam;
    if (!(kept < 0.6F)) {
        return vec3_of(0, 0, 0);
    }
    float phase = sqrtf(clamp(kept / 0.12F, 1e-4F, 5));
    float length = at_most(phase * reciprocal_root(beam), 0.8F * reciprocal_root(a * a + b * b));
    return vec3_plus(vec3_scaled(along->first, length * a), length * b, along->second);
}

TEAM refined_null refine_null(const null_spectrum *spectrum, vec3 start, complex32 *scratch) {
    const scan_region *scan = &spectrum->model->scan;
    float settled = SETTLED_STEP_PHASE / at_least(TWO_PI * spectrum->aperture, 1);
    vec3 best = start;
    vec3 trial = start;
    tangents along = region_tangents(scan, start);
    null_shape shape = {INFINITY, {0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    float trust = 1;
    for (int steps = 0; steps < MOST_NEWTON_STEPS; steps++) {
        tangents trial_along = region_tangents(scan, trial);
        null_shape found = null_shape_at(spectrum, trial, &trial_along, scratch);
        if (found.value <= shape.value * (1 + 1e-6F)) {
            best = trial;
            along = trial_along;
            shape = found;
            trust = at_most(2 * trust, 1);
        } else {
            trust /= 4;
        }
        vec3 step = newton_step(scan, &shape, &along, trust);
        trial = region_move(scan, best, step);
        if (vec3_dot(step, step) < square(settled)) {
            best = trial;
            break;
        }
    }
    refined_null bottom = {region_folded(scan, best), shape.value,
                           guess_neighbour(scan, &shape, &along)};
    if (vec3_dot(best, scan->mirror) < 0) {
        bottom.to_neighbour = region_mirrored(scan, bottom.to_neighbour);
    }
    return bottom;
}

#endif
