/* The code in this folder is written once, for a team of lanes that works on one frame. On the GPU
 * the team is a warp. On the CPU it is one thread's SIMD register, LANES floats wide.
 *
 * Plain variables hold the same value in every lane. Memory that the team shares is written either
 * lane by lane or by the leader alone, and team_sync() stands between a write and others' reads. */
#ifndef DSP_MUSIC_TEAM_H
#define DSP_MUSIC_TEAM_H

#include "dsp/portable.h"

#ifdef __CUDACC__
#include "cuda/warp.cuh"
#else
#include "dsp/cpu/simd.h"
#endif

/* Steps `lanes` values at a time. On the CPU it runs on into the rows' padding, which holds 0. */
#define FOR_LANES(i, count) for (int i = team_lane(); (i) < (count); (i) += LANES)
/* Shares out steps that each handle one plain value. */
#define FOR_EACH(i, count) for (int i = team_lane(); (i) < (count); (i) += TEAM_THREADS)

/* A complex vector is a row of real parts, then a row of imaginary parts. */
typedef struct {
    lanes re, im;
} complex_lanes;

TEAM bool team_leads(void) {
    return team_lane() == 0;
}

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

/* conj(a) . b */
TEAM complex32 vector_dot(const float *a, const float *b, int size, int pitch) {
    complex_lanes sum = complex_lanes_zero();
    FOR_LANES(i, size) {
        sum = lanes_add_dot(sum, vector_load(a, pitch, i), vector_load(b, pitch, i));
    }
    return lanes_complex_sum(sum);
}

TEAM float vector_power(const float *a, int size, int pitch) {
    lanes sum = lanes_of(0);
    FOR_LANES(i, size) {
        sum += lanes_power(vector_load(a, pitch, i));
    }
    return lanes_sum(sum);
}

/* a -= factor b */
TEAM void vector_subtract(float *a, complex32 factor, const float *b, int size, int pitch) {
    complex_lanes minus = complex_lanes_of(lanes_of(-factor.re), lanes_of(factor.im));
    FOR_LANES(i, size) {
        vector_store(a, pitch, i,
                     lanes_add_dot(vector_load(a, pitch, i), minus, vector_load(b, pitch, i)));
    }
}

/* Takes out of `a` its parts along `count` orthonormal vectors that lie back to back. */
TEAM void vector_project_off(float *a, const float *basis, int count, int size, int pitch) {
    for (int k = 0; k < count; k++, basis += 2 * pitch) {
        vector_subtract(a, vector_dot(basis, a, size, pitch), basis, size, pitch);
    }
}

/* Fills `a` with scattered phases, the same for the same seed, and 0 where `mask` is. */
TEAM void vector_scatter(float *a, const float *mask, int seed, int size, int pitch) {
    FOR_EACH(i, pitch) {
        uint32_t hash = (uint32_t)(seed * pitch + i + 1) * 0x9E3779B1U;
        hash = (hash ^ (hash >> 15U)) * 0x85EBCA77U;
        a[i] = (float)(hash >> 8U) * 0x1p-24F;
        a[pitch + i] = i < size && mask[i] > 0 ? 1.0F : 0.0F;
    }
    FOR_LANES(i, size) {
        complex_lanes drawn = vector_load(a, pitch, i);
        vector_store(a, pitch, i, lanes_scaled(lanes_phasor(drawn.re), drawn.im));
    }
}

#endif
