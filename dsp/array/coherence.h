/* How alike ambient noise is at two elements that lie x radians of phase apart (Cron and Sherman,
 * 1962). The three usual fields are one function,
 *
 *     coherence(x) = Gamma(v + 1) (2 / x)^v J_v(x),
 *
 * with v = 0 for noise from the horizon, 1/2 for noise from all around, which gives sin(x) / x, and
 * 1 for noise from the surface of the sea. */
#ifndef DSP_ARRAY_COHERENCE_H
#define DSP_ARRAY_COHERENCE_H

#include "dsp/array/manifold.h"

/* Each is twice its v. */
enum { FROM_HORIZON, FROM_ALL_AROUND, FROM_SURFACE, AMBIENT_FIELDS };

/* The power series up to here, and Hankel's expansion beyond, are both good to 3e-4 (Abramowitz and
 * Stegun, 9.1.10 and 9.2.5). */
#define BESSEL_SERIES_END 4.0F
enum { BESSEL_SERIES_TERMS = 7 };

TEAM lanes coherence_nearby(int field, lanes x2) {
    lanes sum = lanes_of(1);
    for (int k = BESSEL_SERIES_TERMS; k > 0; k--) {
        sum = 1.0F - sum * x2 * (1 / (float)(2 * k * (2 * k + field)));
    }
    return sum;
}

TEAM lanes coherence_far_apart(int field, lanes x2) {
    const float root_two_over_pi = 0.79788456F;
    float mu = (float)(field * field);
    lanes inverse = lanes_reciprocal_root(x2);
    lanes x = x2 * inverse;
    lanes inverse2 = inverse * inverse;
    lanes even = 1.0F - (mu - 1) * (mu - 9) / 128 * inverse2;
    lanes odd = (mu - 1) / 8 * inverse * (1.0F - (mu - 9) * (mu - 25) / 384 * inverse2);
    complex_lanes wave = lanes_phasor(x * (1 / TWO_PI) - (float)(field + 1) / 8);
    lanes decay = root_two_over_pi * lanes_reciprocal_root(x);
    decay =
        field == FROM_HORIZON ? decay : (field == FROM_SURFACE ? 2.0F * decay * inverse : inverse);
    return decay * (even * wave.re - odd * wave.im);
}

/* Between one element and those from the `i`th on; 0 where either is dead. */
TEAM lanes ambient_coherence(const manifold *array, int field, int element, int i) {
    const array_model *model = array->model;
    lanes apart2 = lanes_of(0);
    for (int axis = 0; axis < 3; axis++) {
        const float *row = model->positions + axis * model->pitch;
        lanes apart = lanes_load(row + i) - row[element];
        apart2 += apart * apart;
    }
    lanes x2 = apart2 * square(TWO_PI * array->aperture);
    lanes nearby = lanes_negative(x2 - square(BESSEL_SERIES_END));
    lanes live = lanes_negative(0.0F - lanes_load(array->weights + i) * array->weights[element]);
    return live * lanes_choose(nearby, coherence_nearby(field, nearby * x2),
                               coherence_far_apart(field, x2 + nearby));
}

#endif
