/* The CPU's team: one thread, and a SIMD register of LANES floats. See dsp/team.h. */
#ifndef DSP_CPU_SIMD_H
#define DSP_CPU_SIMD_H

#include "dsp/portable.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifndef LANES
#define LANES 4
#endif
#define TEAM_THREADS 1
#define TEAM static inline
#define CREW static inline

typedef float lanes __attribute__((vector_size(4 * LANES)));
typedef float four_lanes __attribute__((vector_size(16)));

TEAM int team_lane(void) {
    return 0;
}

TEAM void team_sync(void) {
}

TEAM int crew_team(void) {
    return 0;
}

TEAM int crew_teams(void) {
    return 1;
}

TEAM void crew_sync(void) {
}

/* How far a loop over a vector runs: to its size or to its pitch, whichever is quicker. */
TEAM int lanes_span(int size, int pitch) {
    (void)pitch;
    return size;
}

TEAM float team_sum(float value) {
    return value;
}

TEAM float team_max(float value) {
    return value;
}

/* Leaves every lane with the lowest value and its index; a tie goes to the lower index. */
TEAM void team_lowest(const float *value, const int *index) {
    (void)value;
    (void)index;
}

/* Adds one to a counter that several threads may share, and returns what it was. */
TEAM int team_claim(int *counter) {
    return (*counter)++;
}

TEAM int count_bits(uint32_t bits) {
    return __builtin_popcount(bits);
}

TEAM float reciprocal_root(float value) {
    return 1 / sqrtf(value);
}

TEAM lanes lanes_of(float value) {
    return value - (lanes){0};
}

TEAM lanes lanes_counting_from(int first) {
    lanes value;
    for (int lane = 0; lane < LANES; lane++) {
        value[lane] = (float)(first + lane);
    }
    return value;
}

/* 1 where the sign is negative, and otherwise 0. */
TEAM lanes lanes_negative(lanes value) {
    typedef int32_t bit_lanes __attribute__((vector_size(4 * LANES)));
    return (lanes)((bit_lanes)value >> 31 & (bit_lanes)lanes_of(1));
}

TEAM lanes lanes_reciprocal(lanes value) {
    return 1 / value;
}

TEAM lanes lanes_reciprocal_root(lanes value) {
    for (int lane = 0; lane < LANES; lane++) {
        value[lane] = reciprocal_root(value[lane]);
    }
    return value;
}

TEAM float lanes_first(lanes value) {
    return value[0];
}

TEAM lanes lanes_load(const float *from) {
    lanes value;
    memcpy(&value, from, sizeof value);
    return value;
}

TEAM void lanes_store(float *to, lanes value) {
    memcpy(to, &value, sizeof value);
}

/* Stores to an aligned place without taking it into the cache, until end_streaming(). */
TEAM void lanes_stream(float *to, lanes value) {
#if LANES == 16
    _mm512_stream_ps(to, value);
#elif LANES == 8
    _mm256_stream_ps(to, value);
#elif defined(__x86_64__)
    _mm_stream_ps(to, value);
#else
    lanes_store(to, value);
#endif
}

TEAM void end_streaming(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

/* Sums the lanes that stand four apart. */
TEAM four_lanes lanes_fold(lanes value) {
    union {
        lanes whole;
        four_lanes part[LANES / 4];
    } split = {value};
    four_lanes sum = split.part[0];
    for (int part = 1; part < LANES / 4; part++) {
        sum += split.part[part];
    }
    return sum;
}

TEAM float lanes_sum(lanes value) {
    four_lanes sum = lanes_fold(value);
    sum += (four_lanes){sum[2], sum[3], sum[2], sum[3]};
    return sum[0] + sum[1];
}

/* Sums the lanes that this thread holds. */
TEAM float thread_sum(lanes value) {
    return lanes_sum(value);
}

/* Sums the lanes that stand `width` apart. Here that is always LANES. */
TEAM lanes lanes_sum_every(lanes value, int width) {
    (void)width;
    return value;
}

typedef int32_t integer_lanes __attribute__((vector_size(4 * LANES)));

/* Of a positive value, from the series of artanh. Good to 2e-4. */
TEAM lanes lanes_log(lanes value) {
    integer_lanes bits = (integer_lanes)value;
    lanes mantissa = (lanes)((bits & 0x7FFFFF) | 0x3F800000);
    lanes z = (mantissa - 1.0F) / (mantissa + 1.0F);
    lanes series = 2.0F * z * (1.0F + z * z * (1.0F / 3 + z * z * 0.2F));
    return series + (float)M_LN2 * __builtin_convertvector((bits >> 23) - 127, lanes);
}

/* Of a value from -80 to 80. Good to 1e-4. */
TEAM lanes lanes_exp(lanes value) {
    const float rounder = 0x1.8p23F;
    lanes whole = (value * (float)M_LOG2E + rounder) - rounder;
    lanes x = value - whole * (float)M_LN2;
    lanes series = 1.0F + x * (1.0F + x * (0.5F + x * (1.0F / 6 + x * (1.0F / 24))));
    return series * (lanes)((__builtin_convertvector(whole, integer_lanes) + 127) << 23);
}

/* Taylor series at half the angle, then doubled: good to 3e-7 below four million turns. */
TEAM void lanes_sincos_turns(lanes turns, lanes *sine, lanes *cosine) {
    const float rounder = 0x1.8p23F;
    lanes x = (turns - ((turns + rounder) - rounder)) * (TWO_PI / 2);
    lanes x2 = x * x;
    lanes s = x2 * (-1.0F / 39916800) + 1.0F / 362880;
    s = (((s * x2 - 1.0F / 5040) * x2 + 1.0F / 120) * x2 - 1.0F / 6) * x2 * x + x;
    lanes c = (x2 * (1.0F / 479001600) - 1.0F / 3628800) * x2 + 1.0F / 40320;
    c = (((c * x2 - 1.0F / 720) * x2 + 1.0F / 24) * x2 - 0.5F) * x2 + 1.0F;
    lanes twice = s + s;
    *sine = twice * c;
    *cosine = 1.0F - twice * s;
}

#endif
