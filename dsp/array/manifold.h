/* The array manifold. Every steering vector is made here:
 *
 *     a_i(u) = w_i exp(j 2 pi aperture p_i.u)
 *
 * for the direction u, element i's position p_i and its weight w_i. The weights give a a length of
 * 1. They are 0 for a dead channel, and lower for a noisy one. */
#ifndef DSP_ARRAY_MANIFOLD_H
#define DSP_ARRAY_MANIFOLD_H

#include "dsp/array/region.h"
#include "dsp/vector.h"

typedef struct {
    const array_model *model;
    const float *weights;
    float aperture; /* the unit of the model's positions, in wavelengths */
} manifold;

/* A direction in each lane. */
typedef struct {
    lanes x, y, z;
} direction_lanes;

/* How far along `v` the elements from the `i`th on lie. */
TEAM lanes paths_along(const array_model *model, int i, vec3 v) {
    const float *x = model->positions + i;
    return lanes_load(x) * v.x + lanes_load(x + model->pitch) * v.y +
           lanes_load(x + 2 * model->pitch) * v.z;
}

/* One steering vector's entries from the `i`th on. */
TEAM complex_lanes steering_entries(const manifold *array, int i, vec3 u) {
    lanes turns = paths_along(array->model, i, vec3_scaled(u, array->aperture));
    return lanes_scaled(lanes_phasor(turns), lanes_load(array->weights + i));
}

/* The derivative of those entries, for a step along a tangent. */
TEAM complex_lanes steering_slope(const manifold *array, int i, complex_lanes entries,
                                  vec3 tangent) {
    lanes rate = paths_along(array->model, i, vec3_scaled(tangent, TWO_PI * array->aperture));
    return complex_lanes_of(-rate * entries.im, rate * entries.re);
}

/* One entry of many steering vectors, without its weight. The directions are as long as the
 * aperture. */
TEAM complex_lanes steering_toward(const array_model *model, direction_lanes u, int element) {
    const float *x = model->positions + element;
    return lanes_phasor(u.x * x[0] + u.y * x[model->pitch] + u.z * x[2 * model->pitch]);
}

TEAM void steering_vector(const manifold *array, vec3 u, float *vector) {
    FOR_ELEMENTS (i, array->model) {
        vector_store(vector, array->model->pitch, i, steering_entries(array, i, u));
    }
}

/* The beam pattern: the share of their power that two steering vectors have in common. */
TEAM float beam_pattern(const manifold *array, vec3 u, vec3 v) {
    complex_lanes sum = complex_lanes_zero();
    FOR_ELEMENTS (i, array->model) {
        sum = lanes_add_scaled(sum, lanes_load(array->weights + i),
                               steering_entries(array, i, vec3_plus(u, -1, v)));
    }
    return complex_power(lanes_complex_sum(sum));
}

#endif
