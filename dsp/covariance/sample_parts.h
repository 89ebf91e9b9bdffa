/* One part of a sample of any type as a float, for the host and the device. */
#ifndef DSP_COVARIANCE_SAMPLE_PARTS_H
#define DSP_COVARIANCE_SAMPLE_PARTS_H

#include "core/frame.h"
#include "dsp/portable.h"

#include <string.h>

#define ALWAYS_INLINE PORTABLE __attribute__((always_inline))

ALWAYS_INLINE int integer_at(sample_type type, const uint8_t *from, size_t part) {
    int16_t narrow;
    int32_t wide;
    switch (type) {
    case SAMPLE_CI8:
        return (int8_t)from[part];
    case SAMPLE_CU8:
        return from[part] - 128;
    case SAMPLE_I32:
        memcpy(&wide, from + sizeof wide * part, sizeof wide);
        return wide;
    default:
        memcpy(&narrow, from + sizeof narrow * part, sizeof narrow);
        return narrow;
    }
}

ALWAYS_INLINE double float_at(sample_type type, const uint8_t *from, size_t part) {
    float narrow;
    double wide;
    if (type != SAMPLE_CF64) {
        memcpy(&narrow, from + sizeof narrow * part, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, from + sizeof wide * part, sizeof wide);
    return wide;
}

/* Converts one part of a sample, and returns whether it is clipped. */
ALWAYS_INLINE bool read_part(sample_type type, const uint8_t *from, size_t part, double scale,
                             float *out) {
    if (!sample_is_integer(type)) {
        *out = (float)(float_at(type, from, part) * scale);
        return false;
    }
    /* Converters of 24 bits leave the lowest byte of an i32 empty. */
    int top = type == SAMPLE_I32
                  ? INT32_MAX - 255
                  : (type == SAMPLE_CI16 || type == SAMPLE_I16 ? INT16_MAX : INT8_MAX);
    int value = integer_at(type, from, part);
    *out = ((float)value + (type == SAMPLE_CU8 ? 0.5F : 0)) * (float)scale;
    return (value >= top) | (value < -top);
}

#endif
