#include "proto/recording/stored.h"

#include <string.h>

size_t stored_bytes(stored_format format) {
    return format.number_bytes * (format.is_complex ? 2 : 1);
}

stored_format stored_like(sample_type type) {
    number_kind whole = type == SAMPLE_CU8 ? NUMBER_UNSIGNED : NUMBER_SIGNED;
    return (stored_format){.is_complex = sample_is_complex(type),
                           .kind = sample_is_integer(type) ? whole : NUMBER_FLOAT,
                           .number_bytes = sample_bytes(type) / (sample_is_complex(type) ? 2 : 1)};
}

bool stored_alike(stored_format a, stored_format b) {
    return a.is_complex == b.is_complex && a.kind == b.kind && a.number_bytes == b.number_bytes;
}

sample_type stored_float_type(stored_format format) {
    return format.is_complex ? SAMPLE_CF32 : SAMPLE_F32;
}

sample_type stored_wire_type(stored_format format) {
    for (sample_type type = 0; type < SAMPLE_TYPE_COUNT; type++) {
        if (stored_alike(stored_like(type), format)) {
            return type;
        }
    }
    return stored_float_type(format);
}

/* Fast only where it is inlined with a constant width, as is `convert_each`. */
static inline void reverse_each(uint8_t *numbers, size_t count, size_t width) {
    for (uint8_t *number = numbers; number < numbers + count * width; number += width) {
        uint64_t bits = 0;
        memcpy(&bits, number, width);
        bits = __builtin_bswap64(bits) >> (64 - 8 * width);
        memcpy(number, &bits, width);
    }
}

void stored_to_little_endian(stored_format format, uint8_t *numbers, size_t count) {
    if (format.big_endian && format.number_bytes == 2) {
        reverse_each(numbers, count, 2);
    }
    if (format.big_endian && format.number_bytes == 4) {
        reverse_each(numbers, count, 4);
    }
    if (format.big_endian && format.number_bytes == 8) {
        reverse_each(numbers, count, 8);
    }
}

static inline float to_float(number_kind kind, const uint8_t *number, size_t width) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } word = {0};
    memcpy(&word, number, width);
    if (kind == NUMBER_FLOAT) {
        return width == sizeof(float) ? word.narrow : (float)word.wide;
    }
    size_t spare_bits = 64 - 8 * width;
    if (kind == NUMBER_SIGNED) {
        return (float)((int64_t)(word.bits << spare_bits) >> spare_bits);
    }
    return (float)((double)word.bits - (double)(UINT64_MAX >> spare_bits) / 2);
}

static inline void convert_each(number_kind kind, const uint8_t *numbers, size_t count,
                                uint8_t *out, size_t width) {
    for (size_t i = 0; i < count; i++) {
        float value = to_float(kind, numbers + i * width, width);
        memcpy(out + i * sizeof value, &value, sizeof value);
    }
}

void stored_to_floats(stored_format format, const uint8_t *numbers, size_t count, void *out) {
    if (format.number_bytes == 1) {
        convert_each(format.kind, numbers, count, out, 1);
    } else if (format.number_bytes == 2) {
        convert_each(format.kind, numbers, count, out, 2);
    } else if (format.number_bytes == 4) {
        convert_each(format.kind, numbers, count, out, 4);
    } else {
        convert_each(format.kind, numbers, count, out, 8);
    }
}
