/* Complex vectors, spread over a team's lanes. */
#ifndef DSP_VECTOR_H
#define DSP_VECTOR_H

#include "dsp/team.h"

/* A complex vector is a row of real parts, then a row of imaginary parts. */
typedef struct {
    lanes re, im;
} complex_lanes;

TEAM complex_lanes complex_lanes_of(lanes re, lanes im) {
    complex_lanes value = {re, im};
    return value;
}

TEAM complex_lanes complex_lanes_zero(void) {
    return complex_lanes_of(lanes_of(0), lanes_of(0));
}

TEAM complex_lanes vector_load(const float *vector, int pitch, int i) {
    return complex_lanes_of(lanes_load(vector + i), lanes_load(vector + pitch + i));
}

TEAM void vector_store(float *vector, int pitch, int i, complex_lanes value) {
    lanes_store(vector + i, value.re);
    lanes_store(vector + pitch + i, value.im);
}

TEAM complex_lanes lanes_scaled(complex_lanes a, lanes factor) {
    return complex_lanes_of(a.re * factor, a.im * factor);
}

TEAM lanes lanes_power(complex_lanes a) {
    return a.re * a.re + a.im * a.im;
}

/* sum + conj(a) b */
TEAM complex_lanes lanes_add_dot(complex_lanes sum, complex_lanes a, complex_lanes b) {
    return complex_lanes_of(sum.re + a.re * b.re + a.im * b.im, sum.im + a.re * b.im - a.im * b.re);
}

/* sum + factor a */
TEAM complex_lanes lanes_add_scaled(complex_lanes sum, lanes factor, complex_lanes a) {
    return complex_lanes_of(sum.re + factor * a.re, sum.im + factor * a.im);
}

TEAM complex32 lanes_complex_sum(complex_lanes a) {
    return complex_of(lanes_sum(a.re), lanes_sum(a.im));
}

/* exp(j 2 pi turns) */
TEAM complex_lanes lanes_phasor(lanes turns) {
    complex_lanes phasor;
    lanes_sincos_turns(turns, &phasor.im, &phasor.re);
    return phasor;
}

TEAM float vector_power(const float *a, int size, int pitch) {
    lanes sum = lanes_of(0);
    FOR_LANES (i, lanes_span(size, pitch)) {
        sum += lanes_power(vector_load(a, pitch, i));
    }
    return lanes_sum(sum);
}

/* a^H b by one thread alone. Neighbouring threads start at different entries, so that each reads
 * its own bank of a GPU's shared memory. */
TEAM complex32 thread_dot(const float *a, const float *b, int size, int pitch) {
    enum { STEP = LANES / TEAM_THREADS };
    complex_lanes sum = complex_lanes_zero();
    int i = team_lane() % size;
    UNROLLED_BY_FOUR
    for (int done = 0; done < size; done += STEP) {
        sum = lanes_add_dot(sum, vector_load(a, pitch, i), vector_load(b, pitch, i));
        i = i + STEP < size ? i + STEP : 0;
    }
    return complex_of(thread_sum(sum.re), thread_sum(sum.im));
}

TEAM complex32 vector_entry(const float *a, int pitch, int i) {
    return complex_of(a[i], a[pitch + i]);
}

TEAM void vector_set_entry(float *a, int pitch, int i, complex32 value) {
    a[i] = value.re;
    a[pitch + i] = value.im;
}

/* `to` may be `from`. */
TEAM void vector_copy(float *to, float factor, const float *from, int size, int pitch) {
    FOR_LANES (i, lanes_span(size, pitch)) {
        vector_store(to, pitch, i, lanes_scaled(vector_load(from, pitch, i), lanes_of(factor)));
    }
}

/* a -= factor b */
TEAM void vector_subtract(float *a, complex32 factor, const float *b, int size, int pitch) {
    complex_lanes minus = complex_lanes_of(lanes_of(-factor.re), lanes_of(factor.im));
    FOR_LANES (i, lanes_span(size, pitch)) {
        vector_store(a, pitch, i,
                     lanes_add_dot(vector_load(a, pitch, i), minus, vector_load(b, pitch, i)));
    }
}

/* Takes out of `a` its parts along `count` orthonormal vectors that lie back to back, and returns
 * their power. It takes a few at once, so that their sums across the lanes overlap. */
TEAM float vector_project_off(float *a, const float *basis, int count, int size, int pitch) {
    enum { AT_ONCE = 4 };
    float taken = 0;
    FOR_ROLLED (group, (count + AT_ONCE - 1) / AT_ONCE) {
        int first = group * AT_ONCE;
        const float *vectors[AT_ONCE];
        complex_lanes parts[AT_ONCE];
        for (int k = 0; k < AT_ONCE; k++) {
            vectors[k] = basis + 2 * pitch * min_int(first + k, count - 1);
            parts[k] = complex_lanes_zero();
        }
        FOR_LANES (i, lanes_span(size, pitch)) {
            for (int k = 0; k < AT_ONCE; k++) {
                parts[k] = lanes_add_dot(parts[k], vector_load(vectors[k], pitch, i),
                                         vector_load(a, pitch, i));
            }
        }
        for (int k = 0; k < AT_ONCE; k++) {
            complex32 part = complex_scaled(lanes_complex_sum(parts[k]), first + k < count ? 1 : 0);
            taken += complex_power(part);
            parts[k] = complex_lanes_of(lanes_of(-part.re), lanes_of(part.im));
        }
        FOR_LANES (i, lanes_span(size, pitch)) {
            complex_lanes rest = vector_load(a, pitch, i);
            for (int k = 0; k < AT_ONCE; k++) {
                rest = lanes_add_dot(rest, parts[k], vector_load(vectors[k], pitch, i));
            }
            vector_store(a, pitch, i, rest);
        }
    }
    return taken;
}

/* Makes `a` a unit vector that is orthogonal to the basis, or 0 if nothing is left of it. Returns
 * the share of its power that was left. */
TEAM float vector_orthonormalise(float *a, const float *basis, int count, int size, int pitch) {
    float left = 1;
    /* After a pass that takes most of it, rounding is a large part of the rest. */
    FOR_ROLLED (pass, 2) {
        float before = vector_power(a, size, pitch);
        float taken = vector_project_off(a, basis, count, size, pitch);
        bool done = taken < 0.1F * before;
        float after = done ? before - taken : vector_power(a, size, pitch);
        vector_copy(a, after > 1e-30F ? reciprocal_root(after) : 0, a, size, pitch);
        left *= after / before;
        if (done) {
            break;
        }
    }
    return left;
}

/* Fills `a` with scattered phases, the same for the same seed, and 0 where `mask` is. */
TEAM void vector_scatter(float *a, const float *mask, int seed, int size, int pitch) {
    FOR_EACH (i, pitch) {
        uint32_t hash = (uint32_t)(seed * pitch + i + 1) * 0x9E3779B1U;
        hash = (hash ^ (hash >> 15U)) * 0x85EBCA77U;
        a[i] = (float)(hash >> 8U) * 0x1p-24F;
        a[pitch + i] = i < size && mask[i] > 0 ? 1.0F : 0.0F;
    }
    FOR_LANES (i, lanes_span(size, pitch)) {
        complex_lanes drawn = vector_load(a, pitch, i);
        vector_store(a, pitch, i, lanes_scaled(lanes_phasor(drawn.re), drawn.im));
    }
}

#endif
