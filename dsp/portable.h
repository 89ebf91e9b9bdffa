/* Small types and functions that gcc and nvcc both compile, for the host and the device. */
#ifndef DSP_PORTABLE_H
#define DSP_PORTABLE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define PORTABLE static inline __host__ __device__
#else
#define PORTABLE static inline
#endif

/* Before a short loop. Unrolled, it would only fill a GPU's instruction cache. */
#ifdef __CUDA_ARCH__
#define ROLLED _Pragma("unroll 1")
#define UNROLLED_BY_FOUR _Pragma("unroll 4")
#else
#define ROLLED
#define UNROLLED_BY_FOUR
#endif

#ifdef __cplusplus
#define ZEROED                                                                                     \
    {}
#else
#define ZEROED                                                                                     \
    { 0 }
#endif

#define TWO_PI 6.2831853F
#define DEGREES_PER_RADIAN 57.29577951308232

/* Laid out as BLAS and LAPACK expect, without the slow product of C's own complex type. */
typedef struct __attribute__((aligned(8))) {
    float re, im;
} complex32;

typedef struct {
    float x, y, z;
} vec3;

PORTABLE int min_int(int a, int b) {
    return a < b ? a : b;
}

PORTABLE int max_int(int a, int b) {
    return a > b ? a : b;
}

/* Both give `limit` for a NaN, and unlike fminf and fmaxf are one instruction on x86. */
PORTABLE float at_most(float value, float limit) {
    return value < limit ? value : limit;
}

PORTABLE float at_least(float value, float limit) {
    return value > limit ? value : limit;
}

PORTABLE float clamp(float value, float low, float high) {
    return at_most(at_least(value, low), high);
}

PORTABLE float square(float value) {
    return value * value;
}

PORTABLE float decibels(float ratio) {
    return 10 * log10f(ratio);
}

/* Hands out the next piece of a scratch area. With no area, `used` still adds up the sizes. */
PORTABLE void *carve(void *area, size_t *used, size_t bytes) {
    const size_t alignment = 64;
    size_t at = *used;
    *used += (bytes + alignment - 1) / alignment * alignment;
    return area != NULL ? (char *)area + at : NULL;
}

PORTABLE int round_up(int value, int multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

PORTABLE complex32 complex_of(float re, float im) {
    complex32 value = {re, im};
    return value;
}

PORTABLE float complex_power(complex32 value) {
    return value.re * value.re + value.im * value.im;
}

PORTABLE complex32 complex_scaled(complex32 value, float factor) {
    return complex_of(value.re * factor, value.im * factor);
}

PORTABLE complex32 complex_conjugate(complex32 value) {
    return complex_of(value.re, -value.im);
}

/* sum + conj(a) b */
PORTABLE complex32 complex_add_dot(complex32 sum, complex32 a, complex32 b) {
    return complex_of(sum.re + a.re * b.re + a.im * b.im, sum.im + a.re * b.im - a.im * b.re);
}

PORTABLE vec3 vec3_of(float x, float y, float z) {
    vec3 value = {x, y, z};
    return value;
}

PORTABLE float vec3_dot(vec3 a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

PORTABLE vec3 vec3_scaled(vec3 a, float factor) {
    return vec3_of(a.x * factor, a.y * factor, a.z * factor);
}

/* a + factor b */
PORTABLE vec3 vec3_plus(vec3 a, float factor, vec3 b) {
    return vec3_of(a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z);
}

#endif
