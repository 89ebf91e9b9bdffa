#include "proto/recording/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int64_t stretch_time_ns(const stretch *self, uint64_t snapshot) {
    double rate_hz = self->frame.sample_rate_hz;
    double later_ns = rate_hz >= 1 ? 1e9 * (double)snapshot / rate_hz : 0;
    return (int64_t)((uint64_t)self->frame.time_ns + (uint64_t)llround(later_ns));
}

bool stretch_gather(const stretch *stored, value_source values, uint64_t first_value,
                    stretch_request request, doa_error *error) {
    size_t channels = stored->frame.channels;
    bool whole = request.count == stored->length && request.count == request.row_length;
    if (stored->frame.interleaved || whole) {
        return values.read(values.context, first_value + request.first * channels,
                           request.count * channels, request.out, error);
    }
    size_t row_bytes = request.row_length * sample_bytes(stored->frame.type);
    for (size_t row = 0; row < channels; row++) {
        if (!values.read(values.context, first_value + row * stored->length + request.first,
                         request.count, request.out + row * row_bytes, error)) {
            return false;
        }
    }
    return true;
}

typedef struct {
    const uint8_t *samples;
    size_t value_bytes;
} held_values;

static bool copy_values(void *context, uint64_t first, size_t count, void *out, doa_error *error) {
    const held_values *held = context;
    (void)error;
    memcpy(out, held->samples + first * held->value_bytes, count * held->value_bytes);
    return true;
}

void stretch_copy(const stretch *held, const void *samples, stretch_request request) {
    held_values values = {samples, sample_bytes(held->frame.type)};
    stretch_gather(held, (value_source){copy_values, &values}, 0, request, NULL);
}

void *reader_create(size_t bytes, reader functions, doa_error *error) {
    reader *self = calloc(1, bytes);
    if (self) {
        *self = functions;
    } else {
        error_no_memory(error);
    }
    return self;
}

reader *reader_keep_if(bool opened, reader *self) {
    if (opened) {
        return self;
    }
    self->close(self);
    return NULL;
}

bool path_ends_in(const char *path, const char *extension) {
    size_t length = strlen(path), wanted = strlen(extension);
    return length >= wanted && strcasecmp(path + length - wanted, extension) == 0;
}

bool reader_blame(const char *path, doa_error *error) {
    doa_error cause = *error;
    return error_set(error, cause.code, "%s %s", basename(path), cause.message);
}
