/* How alike ambient noise is at two elements that lie x radians of phase apart (Cron and Sherman,
 * 1962). The three usual fields are one function,
 *
 *     coherence(x) = Gamma(v + 1) (2 / x)^v J_v(x),
 *
 * with v = 0 for noise from the horizon, 1/2 for noise from all around, which gives sin(x) / x, and
 * 1 for noise from the surface of the sea. The first and the last hold for elements in one level
 * plane, whatever axes the config gives it. An array with height has two more fields. */
#ifndef DSP_ARRAY_COHERENCE_H
#define DSP_ARRAY_COHERENCE_H

#include "dsp/array/manifold.h"

enum {
    /* Each is twice its v. */
    FROM_HORIZON,
    FROM_ALL_AROUND,
    FROM_SURFACE,
    LEVEL_FIELDS,
    /* With z upward. The last is the only one that is complex. */
    FROM_HORIZON_UPRIGHT = LEVEL_FIELDS,
    FROM_SURFACE_UPRIGHT,
    AMBIENT_FIELDS
};

/* The power series up to here, and Hankel's expansion beyond, are both good to 3e-4 (Abramowitz and
 * Stegun, 9.1.10 and 9.2.5). */
#define BESSEL_SERIES_END 4.0F
enum { BESSEL_SERIES_TERMS = 7 };

TEAM lanes coherence_nearby(int twice_v, lanes x2) {
    lanes sum = lanes_of(1);
    for (int k = BESSEL_SERIES_TERMS; k > 0; k--) {
        sum = 1.0F - sum * x2 * (1 / (float)(2 * k * (2 * k + twice_v)));
    }
    return sum;
}

/* For a v of 0, 1/2, 1, 3/2 or 5/2. */
TEAM lanes coherence_far_apart(int twice_v, lanes x2) {
    const float root_two_over_pi = 0.79788456F;
    float mu = (float)(twice_v * twice_v);
    lanes inverse = lanes_reciprocal_root(x2);
    lanes x = x2 * inverse;
    lanes inverse2 = inverse * inverse;
    lanes even = 1.0F - (mu - 1) * (mu - 9) / 128 * inverse2;
    lanes odd = (mu - 1) / 8 * inverse * (1.0F - (mu - 9) * (mu - 25) / 384 * inverse2);
    complex_lanes wave = lanes_phasor(x * (1 / TWO_PI) - (float)(twice_v + 1) / 8);
    lanes decay = twice_v % 2 == 0 ? root_two_over_pi * lanes_reciprocal_root(x) : inverse;
    for (int k = twice_v; k > 1; k -= 2) {
        decay *= (float)k * inverse;
    }
    return decay * (even * wave.re - odd * wave.im);
}

TEAM lanes bessel_coherence(int twice_v, lanes x2) {
    lanes nearby = lanes_negative(x2 - square(BESSEL_SERIES_END));
    return lanes_choose(nearby, coherence_nearby(twice_v, nearby * x2),
                        coherence_far_apart(twice_v, x2 + nearby));
}

/* The surface's dipoles give a power of 4 z above the horizon, and none below. Three Legendre
 * terms, 1 + 2 z + 5/4 P_2(z), miss under 1% of that, and each has a spherical Bessel function.
 * They dip below 0, which would leave a source where they are subtracted, so an even power lifts
 * them. */
#define SURFACE_LIFT 0.17F

TEAM complex_lanes upright_surface_coherence(lanes x2, lanes rise) {
    complex_lanes sum = complex_lanes_zero();
    FOR_ROLLED (n, 3) {
        lanes term = bessel_coherence(2 * n + 1, x2);
        sum.re += term * (n == 2 ? (x2 - 3.0F * rise * rise) * (1.0F / 24)
                                 : lanes_of(n == 0 ? 1 + SURFACE_LIFT : 0));
        sum.im += term * rise * (n == 1 ? 2.0F / 3 : 0);
    }
    return lanes_scaled(sum, lanes_of(1 / (1 + SURFACE_LIFT)));
}

/* Of the elements from the `i`th on with one element; 0 where either is dead. */
TEAM complex_lanes ambient_coherence(const manifold *array, int field, int element, int i) {
    const array_model *model = array->model;
    lanes apart = lanes_of(0);
    lanes x2 = apart;
    for (int axis = 0; axis < 3; axis++) {
        const float *row = model->positions + axis * model->pitch;
        apart = (lanes_load(row + i) - row[element]) * (TWO_PI * array->aperture);
        x2 += axis == 2 && field == FROM_HORIZON_UPRIGHT ? lanes_of(0) : apart * apart;
    }
    lanes live = lanes_negative(0.0F - lanes_load(array->weights + i) * array->weights[element]);
    if (field == FROM_SURFACE_UPRIGHT) {
        return lanes_scaled(upright_surface_coherence(x2, apart), live);
    }
    return complex_lanes_of(live * bessel_coherence(field % LEVEL_FIELDS, x2), lanes_of(0));
}

#endif
