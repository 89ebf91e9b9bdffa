/* A file of numbers, or a part of one, read as one of the wire's sample types. */
#ifndef PROTO_RECORDING_SAMPLE_FILE_H
#define PROTO_RECORDING_SAMPLE_FILE_H

#include "proto/recording/reader.h"
#include "proto/recording/stored.h"

typedef struct {
    int descriptor; /* -1 when closed */
    uint64_t start; /* not 0 for a member of an archive */
    uint64_t bytes;
    stored_format format; /* for the opener to set, as is the next */
    bool as_floats;       /* even where the wire has the stored type */
} sample_file;

/* Takes regular files alone, and "-" where standard input is one. It can be closed whether or not
 * this succeeds. */
bool sample_file_open(sample_file *self, const char *path, doa_error *error);
/* The same for an empty, writable file in $TMPDIR, which is gone once it is closed. */
bool sample_file_open_temporary(sample_file *self, doa_error *error);
bool sample_file_append(sample_file *self, const void *bytes, size_t count, doa_error *error);
sample_type sample_file_type(const sample_file *self);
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
