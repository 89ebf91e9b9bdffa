/* From a starting direction to the bottom of its null, by Newton steps in the tangent plane, where
 * the pole and the seam are ordinary places. The scan's edges do not hold it back. */
#ifndef DSP_WIDEBAND_REFINE_H
#define DSP_WIDEBAND_REFINE_H

#include "dsp/wideband/null.h"

/* Distances on the scale of a beam are given in radians of rms phase across the array. */
#define LONGEST_STEP_PHASE 0.6F
#define LONGEST_STEP_RADIANS 0.25F
#define SETTLED_STEP_PHASE 5e-3F
enum { MOST_NEWTON_STEPS = 40 };

typedef struct {
    vec3 direction;
    float value;
    vec3 to_neighbour; /* a second null may lie this far to either side; 0 where none is near */
} refined_null;

TEAM bool is_blunt(const refined_null *null) {
    return vec3_dot(null->to_neighbour, null->to_neighbour) > 0;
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
    if (!scans_both(scan)) {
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
    if (scans_both(scan)) {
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

/* A walk toward a null. The caller measures the shape at `trial`, and hands it to descent_step().
 */
typedef struct {
    vec3 trial, best;
    tangents trial_along, along;
    null_shape shape; /* at `best` */
    float trust, settled;
    int steps;
} descent;

TEAM descent descent_from(const null_spectrum *spectrum, vec3 start) {
    const scan_region *scan = &spectrum->model->scan;
    descent self = ZEROED;
    self.trial = self.best = region_folded(scan, start);
    self.trial_along = region_tangents(scan, self.trial);
    self.shape.cost = INFINITY;
    self.trust = 1;
    self.settled = SETTLED_STEP_PHASE / at_least(TWO_PI * spectrum->aperture, 1);
    return self;
}

/* Returns whether to go on. */
TEAM bool descent_step(descent *self, const scan_region *scan, const null_shape *found) {
    if (found->cost <= self->shape.cost * (1 + 1e-6F)) {
        self->best = self->trial;
        self->along = self->trial_along;
        self->shape = *found;
        self->trust = at_most(2 * self->trust, 1);
    } else {
        self->trust /= 4;
    }
    const null_shape *shape = &self->shape;
    vec3 step = newton_step(scan, shape, &self->along, self->trust);
    self->trial = region_move(scan, self->best, step);
    self->trial_along = region_tangents(scan, self->trial);

    /* The last step leaves an error of about its square, and more in a null that is blunt. */
    float a = vec3_dot(step, self->along.first);
    float b = vec3_dot(step, self->along.second);
    float kept =
        clamp(form_along(shape->sharpness, a, b) / form_along(shape->beam, a, b), 0.01F, 1);
    if (a * a + b * b >= kept * square(self->settled)) {
        return ++self->steps < MOST_NEWTON_STEPS;
    }
    self->best = self->trial;
    self->shape.value = at_least(shape->value + shape->slope[0] * a + shape->slope[1] * b, 1e-9F);
    return false;
}

TEAM refined_null descent_end(const descent *self, const scan_region *scan) {
    refined_null bottom = {region_folded(scan, self->best), self->shape.value,
                           guess_neighbour(scan, &self->shape, &self->along)};
    if (vec3_dot(self->best, scan->mirror) < 0) {
        bottom.to_neighbour = region_mirrored(scan, bottom.to_neighbour);
    }
    return bottom;
}

TEAM refined_null refine_null(const null_spectrum *spectrum, vec3 start) {
    descent walk = descent_from(spectrum, start);
    null_shape found;
    do {
        found = null_shape_at(spectrum, walk.trial, &walk.trial_along, NULL);
    } while (descent_step(&walk, &spectrum->model->scan, &found));
    return descent_end(&walk, &spectrum->model->scan);
}

#endif
