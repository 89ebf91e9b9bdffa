#include "proto/recording/raw.h"

#include "proto/recording/sample_file.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    reader base;
    sample_file file;
    stretch all;
    bool given;
} raw_reader;

doa_frame raw_frame(const recording_options *options) {
    return (doa_frame){
        .type = options->raw_type, .interleaved = true, .channels = options->channels};
}

bool raw_check_start(const uint8_t start[RAW_CHECKED_BYTES], doa_error *error) {
    static const struct {
        const char *magic, *name;
    } HEADERS[] = {{"RIFF", "WAV"},
                   {"RF64", "WAV"},
                   {"riff", "WAV"},
                   {"fLaC", "FLAC"},
                   {"\x93NUM", "NumPy"},
                   {"MATL", "MATLAB"},
                   {"\x5a\xb9\xf7\x2b", "Heimdall"}};
    for (size_t i = 0; i < sizeof HEADERS / sizeof *HEADERS; i++) {
        if (memcmp(start, HEADERS[i].magic, RAW_CHECKED_BYTES) == 0) {
            return error_set(error, ERROR_BAD_FILE, "starts with a %s header, so leave out --raw",
                             HEADERS[i].name);
        }
    }
    return true;
}

static bool raw_next(reader *base, stretch *out, doa_error *error) {
    raw_reader *self = (raw_reader *)base;
    (void)error;
    bool fresh = !self->given && self->all.length > 0;
    self->given = true;
    *out = self->all;
    return fresh;
}

static bool raw_read(reader *base, stretch_request request, doa_error *error) {
    const raw_reader *self = (raw_reader *)base;
    return sample_file_read_stretch(&self->file, 0, &self->all, request, error);
}

static void raw_rewind(reader *base) {
    ((raw_reader *)base)->given = false;
}

static void raw_close(reader *base) {
    sample_file_close(&((raw_reader *)base)->file);
    free(base);
}

static bool describe(raw_reader *self, const recording_options *options, doa_error *error) {
    uint8_t start[RAW_CHECKED_BYTES] = {0};
    if (!sample_file_read_bytes(&self->file, 0, smaller(sizeof start, self->file.bytes), start,
                                error) ||
        !raw_check_start(start, error)) {
        return false;
    }
    self->file.format = stored_like(options->raw_type);
    self->all.frame = raw_frame(options);
    size_t snapshot_bytes = frame_snapshot_bytes(&self->all.frame);
    self->all.length = self->file.bytes / snapshot_bytes;
    if (self->file.bytes % snapshot_bytes != 0) {
        recording_note(
            options, "ends inside a snapshot: it was cut off, or has not %u channels of this type",
            options->channels);
    }
    return true;
}

reader *raw_open(const char *path, const recording_options *options, doa_error *error) {
    reader functions = {raw_next, raw_read, raw_rewind, raw_close, .continuous = true};
    raw_reader *self = reader_create(sizeof *self, functions, error);
    if (!self) {
        return NULL;
    }
    return reader_keep_if(
        sample_file_open(&self->file, path, error) && describe(self, options, error), &self->base);
}
