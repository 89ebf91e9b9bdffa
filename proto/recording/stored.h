/* Numbers in any width and byte order, and how they become one of the wire's sample types. */
#ifndef PROTO_RECORDING_STORED_H
#define PROTO_RECORDING_STORED_H

#include "core/frame.h"

typedef enum { NUMBER_FLOAT = 'f', NUMBER_SIGNED = 'i', NUMBER_UNSIGNED = 'u' } number_kind;

typedef struct {
    bool is_complex;
    number_kind kind;
    size_t number_bytes; /* of the real part: 1, 2, 4 or 8, and for a float 4 or 8 */
    bool big_endian;
} stored_format;

size_t stored_bytes(stored_format format);
stored_format stored_like(sample_type type);
/* cf32 or f32. */
sample_type stored_float_type(stored_format format);
/* The same type where the wire has it, and else the float type. */
sample_type stored_wire_type(stored_format format);
/* Whether the two differ in byte order at most. */
bool stored_alike(stored_format a, stored_format b);

void stored_to_little_endian(stored_format format, uint8_t *numbers, size_t count);
/* From little-endian numbers. An unsigned one has its zero in mid-range. */
void stored_to_floats(stored_format format, const uint8_t *numbers, size_t count, void *out);

#endif
