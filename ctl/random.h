/* Seeded random numbers: SplitMix64, and Box-Muller. */
#ifndef CTL_RANDOM_H
#define CTL_RANDOM_H

#include <complex.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} random_stream;

static inline uint64_t random_bits(random_stream *self) {
    uint64_t bits = self->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* From 0 to below 1. */
static inline double random_share(random_stream *self) {
    return (double)(random_bits(self) >> 11) * 0x1p-53;
}

/* Circular Gaussian noise with this rms size. */
static inline void random_noise(random_stream *self, float size, float complex *out, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = random_bits(self);
        float radius = size * sqrtf(-logf(((float)(uint32_t)bits + 1) * 0x1p-32F));
        float sine, cosine;
        sincosf((float)(bits >> 40) * (float)(2 * M_PI * 0x1p-24), &sine, &cosine);
        out[i] = radius * cosine + radius * sine * I;
    }
}

#endif
