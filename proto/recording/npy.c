/* NumPy arrays. */
#include "proto/recording/npy_header.h"

#include <stdlib.h>

typedef struct {
    sample_file file;
    npy_header header;
} npy_values;

static bool read_values(void *context, uint64_t first, size_t count, void *out, doa_error *error) {
    const npy_values *self = context;
    uint64_t offset = self->header.data_offset + first * stored_bytes(self->file.format);
    return sample_file_read(&self->file, offset, count, out, error);
}

static void close_values(void *context) {
    sample_file_close(&((npy_values *)context)->file);
    free(context);
}

reader *npy_open(const char *path, const recording_options *options, doa_error *error) {
    npy_values *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    if (!sample_file_open(&self->file, path, error) ||
        !npy_read_header(&self->file, options->channels == 1, &self->header, error)) {
        close_values(self);
        return NULL;
    }
    self->file.format = self->header.format;
    self->header.shape.type = sample_file_type(&self->file);
    return matrix_open(self->header.shape, (value_source){read_values, self}, close_values, options,
                       error);
}
