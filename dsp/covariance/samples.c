#include "dsp/covariance/samples.h"

#include "dsp/covariance/sample_parts.h"

ALWAYS_INLINE uint32_t read_every(size_t stride, sample_type type, const uint8_t *restrict from,
                                  size_t count, double scale, float *restrict out) {
    uint32_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        if (sample_is_complex(type)) {
            clipped += read_part(type, from, 2 * i * stride, scale, out + 2 * i);
            clipped += read_part(type, from, 2 * i * stride + 1, scale, out + 2 * i + 1);
        } else {
            clipped += read_part(type, from, i * stride, scale, out + 2 * i);
            out[2 * i + 1] = 0;
        }
    }
    return clipped;
}

/* Inlined for each type, and again for a stride of 1, so that the compiler makes vector loops. */
ALWAYS_INLINE uint32_t read_as(sample_type type, const uint8_t *from, size_t stride, size_t count,
                               double scale, float *out) {
    return stride == 1 ? read_every(1, type, from, count, scale, out)
                       : read_every(stride, type, from, count, scale, out);
}

static void copy_values(const uint8_t *from, size_t stride, size_t count, complex32 *out) {
    if (stride == 1) {
        memcpy(out, from, sizeof *out * count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(out + i, from + sizeof *out * i * stride, sizeof *out);
    }
}

static const uint8_t *value_at(const doa_frame *frame, size_t index) {
    return (const uint8_t *)frame->samples + index * sample_bytes(frame->type);
}

uint32_t samples_read(const doa_frame *frame, size_t first, size_t stride, int count, double scale,
                      complex32 *out) {
    const uint8_t *from = value_at(frame, first);
    float *parts = (float *)out;
    switch (frame->type) {
    case SAMPLE_CF64:
        return read_as(SAMPLE_CF64, from, stride, count, scale, parts);
    case SAMPLE_CI16:
        return read_as(SAMPLE_CI16, from, stride, count, scale, parts);
    case SAMPLE_CI8:
        return read_as(SAMPLE_CI8, from, stride, count, scale, parts);
    case SAMPLE_CU8:
        return read_as(SAMPLE_CU8, from, stride, count, scale, parts);
    case SAMPLE_F32:
        return read_as(SAMPLE_F32, from, stride, count, scale, parts);
    case SAMPLE_I16:
        return read_as(SAMPLE_I16, from, stride, count, scale, parts);
    case SAMPLE_I32:
        return read_as(SAMPLE_I32, from, stride, count, scale, parts);
    default:
        if (scale != 1) {
            return read_as(SAMPLE_CF32, from, stride, count, scale, parts);
        }
        copy_values(from, stride, count, out);
        return 0;
    }
}

double samples_peak(const doa_frame *frame, size_t first, size_t stride, size_t count) {
    const uint8_t *from = value_at(frame, first);
    double peak = 0;
    size_t parts = sample_is_complex(frame->type) ? 2 : 1;
    for (size_t i = 0; i < parts * count; i++) {
        double size = fabs(float_at(frame->type, from, i / parts * parts * stride + i % parts));
        if (!isfinite(size)) {
            return INFINITY;
        }
        peak = size > peak ? size : peak;
    }
    return peak;
}
