/* Heimdall's frames in a file, or in a row of files, since its recorder writes one for each. */
#include "proto/recording/heimdall.h"
#include "proto/recording/sample_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The recorder saves its whole receive buffer, which is this many zeros longer than the frame. */
enum { PADDING_BYTES = 1 << 18 };

typedef struct {
    reader base;
    sample_file file;
    heimdall_header header;
    uint64_t samples_start, end; /* of that header's frame */
    size_t path_count, next_path;
    const char *paths[];
} heimdall_reader;

static bool skip_padding(heimdall_reader *self, doa_error *error) {
    if (self->file.bytes - self->end < PADDING_BYTES) {
        return true;
    }
    uint32_t sync_word = 1;
    bool read = sample_file_read_bytes(&self->file, self->end, sizeof sync_word, &sync_word, error);
    self->end += sync_word == 0 ? PADDING_BYTES : 0;
    return read;
}

static bool next_header(heimdall_reader *self, doa_error *error) {
    uint8_t bytes[HEIMDALL_HEADER_BYTES];
    uint64_t start = self->end;
    if (!sample_file_read_bytes(&self->file, start, sizeof bytes, bytes, error) ||
        !heimdall_parse_header(bytes, &self->header, error)) {
        return false;
    }
    self->samples_start = start + sizeof bytes;
    self->end = self->samples_start + self->header.payload_bytes;
    if (self->end > self->file.bytes) {
        return error_set(error, ERROR_BAD_FILE,
                         "is cut short in the frame that starts at byte %" PRIu64, start);
    }
    return skip_padding(self, error);
}

static bool next_file(heimdall_reader *self, doa_error *error) {
    sample_file_close(&self->file);
    self->end = 0;
    return sample_file_open(&self->file, self->paths[self->next_path++], error);
}

static bool heimdall_next(reader *base, stretch *out, doa_error *error) {
    heimdall_reader *self = (heimdall_reader *)base;
    do {
        bool file_ended = self->end >= self->file.bytes;
        if (file_ended && self->next_path == self->path_count) {
            return false;
        }
        if ((file_ended && !next_file(self, error)) || !next_header(self, error)) {
            return self->path_count > 1 && reader_blame(self->paths[self->next_path - 1], error);
        }
    } while (!self->header.has_bearing);
    *out = self->header.samples;
    return true;
}

static bool heimdall_read(reader *base, stretch_request request, doa_error *error) {
    heimdall_reader *self = (heimdall_reader *)base;
    return sample_file_read_stretch(&self->file, self->samples_start, &self->header.samples,
                                    request, error);
}

static void heimdall_rewind(reader *base) {
    heimdall_reader *self = (heimdall_reader *)base;
    self->next_path = 0;
    self->end = self->file.bytes;
}

static void heimdall_close(reader *base) {
    sample_file_close(&((heimdall_reader *)base)->file);
    free(base);
}

static int by_number(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

reader *heimdall_open(const char *const *paths, size_t count, const recording_options *options,
                      doa_error *error) {
    (void)options;
    reader functions = {heimdall_next, heimdall_read, heimdall_rewind, heimdall_close,
                        .continuous = false};
    heimdall_reader *self = reader_create(sizeof *self + count * sizeof *paths, functions, error);
    if (!self) {
        return NULL;
    }
    self->file = (sample_file){.descriptor = -1, .format = stored_like(SAMPLE_CF32)};
    self->path_count = count;
    memcpy(self->paths, paths, count * sizeof *paths);
    /* A shell lists run_10 before run_2. */
    qsort(self->paths, count, sizeof *paths, by_number);
    return &self->base;
}
