#include "proto/recording/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int64_t stretch_time_ns(const stretch *self, uint64_t snapshot) {
    double rate_hz = self->frame.sample_rate_hz;
    double later_ns = rate_hz >= 1 ? 1e9 * (double)snapshot / rate_hz : 0;
    return (int64_t)((uint64_t)self->frame.time_ns + (uint64_t)llround(later_ns));
}

void stretch_copy(const stretch *held, const uint8_t *samples, stretch_request request) {
    size_t bytes = sample_bytes(held->frame.type);
    for (size_t row = 0; row < held->frame.channels; row++)
        memcpy(request.out + row * request.row_length * bytes,
               samples + (row * held->length + request.first) * bytes, request.count * bytes);
}

void *reader_create(size_t bytes, reader functions, doa_error *error) {
    reader *self = calloc(1, bytes);
    if (self)
        *self = functions;
    else
        error_no_memory(error);
    return self;
}

reader *reader_keep_if(bool opened, reader *self) {
    if (opened)
        return self;
    self->close(self);
    return NULL;
}
