/* A file of numbers in any width and byte order, read as one of the wire's sample types. */
#ifndef PROTO_RECORDING_SAMPLE_FILE_H
#define PROTO_RECORDING_SAMPLE_FILE_H

#include "proto/recording/reader.h"

typedef enum { NUMBER_FLOAT = 'f', NUMBER_SIGNED = 'i', NUMBER_UNSIGNED = 'u' } number_kind;

typedef struct {
    bool is_complex;
    number_kind kind;
    size_t number_bytes; /* of the real part: 1, 2, 4 or 8, and for a float 4 or 8 */
    bool big_endian;
} stored_format;

typedef struct {
    int descriptor; /* -1 when closed */
    uint64_t bytes;
    stored_format format; /* for the opener to set */
} sample_file;

size_t stored_bytes(stored_format format);
/* The same type where the wire has it, and else cf32 or f32. */
sample_type stored_wire_type(stored_format format);

/* Takes regular files alone. It can be closed whether or not this succeeds. */
bool sample_file_open(sample_file *self, const char *path, doa_error *error);
bool sample_file_read_bytes(const sample_file *self, uint64_t offset, size_t bytes, void *out,
                            doa_error *error);
/* Reads `count` samples that start at byte `offset`. */
bool sample_file_read(const sample_file *self, uint64_t offset, size_t count, void *out,
                      doa_error *error);
/* Serves a request from a stretch that is stored at byte `offset`, in its own layout. */
bool sample_file_read_stretch(const sample_file *self, uint64_t offset, const stretch *stored,
                              stretch_request request, doa_error *error);
void sample_file_close(sample_file *self);

#endif
