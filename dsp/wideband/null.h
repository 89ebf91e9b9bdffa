/* The null spectrum at one direction: the share of the steering vector that lies in the noise
 * subspace. It is summed from squares, so that it keeps its precision at the bottom of a null. */
#ifndef DSP_WIDEBAND_NULL_H
#define DSP_WIDEBAND_NULL_H

#include "dsp/array/manifold.h"
#include "dsp/array/region.h"
#include "dsp/subspace/weights.h"

typedef struct {
    const array_model *model;
    const subspace *signal;
    float aperture;
    float *steering, *remainder; /* scratch: two complex vectors */
} null_spectrum;

/* A symmetric 2 by 2 matrix over the tangents. */
typedef struct {
    float first, cross, second;
} form2;

typedef struct {
    float value;
    float cost; /* what refinement lowers: the value, or a band's blend of its bins' values */
    float slope[2];
    form2 curvature; /* half the Hessian */
    form2 sharpness; /* the part of it that the noise subspace gives, whatever the value */
    form2 beam;      /* what `sharpness` would be with no other source near */
    float faintness; /* noise over signal, where the steering vector lies in the subspace */
    float wander;    /* the variance of the subspace's error there, toward each noise axis */
} null_shape;

PORTABLE int null_scratch_floats(const array_model *model) {
    return 4 * model->pitch;
}

TEAM float form_along(form2 form, float a, float b) {
    return form.first * a * a + 2 * form.cross * a * b + form.second * b * b;
}

/* The share of their power that the steering vectors of two directions have in common. */
TEAM float null_likeness(const null_spectrum *self, vec3 u, vec3 v) {
    vec3 turns = vec3_scaled(vec3_plus(u, -1, v), self->aperture);
    complex_lanes sum = complex_lanes_zero();
    FOR_ELEMENTS (i, self->model) {
        lanes weight = lanes_load(subspace_weights(self->signal) + i);
        sum = lanes_add_scaled(sum, weight * weight,
                               lanes_phasor(paths_along(self->model, i, turns)));
    }
    return complex_power(lanes_complex_sum(sum));
}

TEAM void null_steer(const null_spectrum *self, vec3 u) {
    const array_model *model = self->model;
    vec3 turns = vec3_scaled(u, self->aperture);
    FOR_ELEMENTS (i, model) {
        complex_lanes a = lanes_scaled(lanes_phasor(paths_along(model, i, turns)),
                                       lanes_load(subspace_weights(self->signal) + i));
        vector_store(self->steering, model->pitch, i, a);
        vector_store(self->remainder, model->pitch, i, a);
    }
}

/* Takes the signal subspace out of `remainder`, and returns how much of the steering vector's
 * derivatives lies in it. `rates` are the tangents in radians of phase. */
TEAM form2 null_project(const null_spectrum *self, const tangents *rates, null_shape *shape,
                        complex32 *coordinates) {
    const array_model *model = self->model;
    form2 in_signal = {0, 0, 0};
    shape->faintness = shape->wander = 0;
    FOR_ROLLED (k, self->signal->count) {
        const float *vector = subspace_vector(self->signal, model, k);
        complex_lanes plain = complex_lanes_zero();
        complex_lanes first = plain;
        complex_lanes second = plain;
        FOR_ELEMENTS (i, model) {
            complex_lanes term =
                lanes_add_dot(complex_lanes_zero(), vector_load(vector, model->pitch, i),
                              vector_load(self->steering, model->pitch, i));
            plain = lanes_add_scaled(plain, lanes_of(1), term);
            first = lanes_add_scaled(first, paths_along(model, i, rates->first), term);
            second = lanes_add_scaled(second, paths_along(model, i, rates->second), term);
        }
        complex32 coordinate = lanes_complex_sum(plain);
        complex32 a = lanes_complex_sum(first);
        complex32 b = lanes_complex_sum(second);
        vector_subtract(self->remainder, coordinate, vector, model->size, model->pitch);
        in_signal.first += complex_power(a);
        in_signal.cross += a.re * b.re + a.im * b.im;
        in_signal.second += complex_power(b);
        float faintness = self->signal->noise / signal_power(self->signal, k);
        shape->faintness += complex_power(coordinate) * faintness;
        shape->wander += complex_power(coordinate) * faintness * (1 + faintness);
        if (coordinates != NULL && team_leads()) {
            coordinates[k] = coordinate;
        }
    }
    return in_signal;
}

typedef struct {
    lanes first, cross, second;
} form2_lanes;

TEAM void form_lanes_add(form2_lanes *sum, lanes weight, lanes a, lanes b) {
    sum->first += weight * a * a;
    sum->cross += weight * a * b;
    sum->second += weight * b * b;
}

/* The sum over the lanes, less `taken`. */
TEAM form2 form_lanes_sum(const form2_lanes *sum, form2 taken) {
    form2 form = {lanes_sum(sum->first) - taken.first, lanes_sum(sum->cross) - taken.cross,
                  lanes_sum(sum->second) - taken.second};
    return form;
}

/* Also writes the steering vector's coordinates in the signal subspace, if asked. */
TEAM null_shape null_shape_at(const null_spectrum *self, vec3 u, const tangents *along,
                              complex32 *coordinates) {
    const array_model *model = self->model;
    float radians = TWO_PI * self->aperture;
    tangents rates = {vec3_scaled(along->first, radians), vec3_scaled(along->second, radians),
                      vec3_scaled(along->bend, radians)};
    null_steer(self, u);
    null_shape shape;
    form2 in_signal = null_project(self, &rates, &shape, coordinates);

    lanes value = lanes_of(0);
    lanes slopes[2] = {value, value};
    form2_lanes beam = {value, value, value};
    form2_lanes curvature = beam;
    FOR_ELEMENTS (i, model) {
        complex_lanes steering = vector_load(self->steering, model->pitch, i);
        complex_lanes remainder = vector_load(self->remainder, model->pitch, i);
        complex_lanes shared = lanes_add_dot(complex_lanes_zero(), remainder, steering);
        lanes a = paths_along(model, i, rates.first);
        lanes b = paths_along(model, i, rates.second);
        lanes bent = paths_along(model, i, rates.bend) * shared.im;
        value += lanes_power(remainder);
        slopes[0] -= a * shared.im;
        slopes[1] -= b * shared.im;
        form_lanes_add(&beam, lanes_power(steering), a, b);
        form_lanes_add(&curvature, lanes_power(steering) - shared.re, a, b);
        curvature.first -= bent;
        curvature.second -= bent;
    }
    form2 nothing = {0, 0, 0};
    shape.cost = shape.value = lanes_sum(value);
    shape.faintness /= at_least(1 - shape.value, 1e-6F);
    shape.wander /= self->signal->snapshots;
    shape.slope[0] = lanes_sum(slopes[0]);
    shape.slope[1] = lanes_sum(slopes[1]);
    shape.curvature = form_lanes_sum(&curvature, in_signal);
    shape.beam = form_lanes_sum(&beam, nothing);
    shape.sharpness.first = shape.beam.first - in_signal.first;
    shape.sharpness.cross = shape.beam.cross - in_signal.cross;
    shape.sharpness.second = shape.beam.second - in_signal.second;
    return shape;
}

#endif
