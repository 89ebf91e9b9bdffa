#include "proto/recording/heimdall.h"

#include "proto/recording/sample_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SYNC_WORD = 0x2bf7b95a, DATA_FRAME = 0, MAX_CHANNELS = 32, MAX_PAYLOAD_BYTES = 1 << 30 };

/* Where the header's fields lie. */
enum {
    AT_SYNC_WORD = 0,
    AT_FRAME_TYPE = 4,
    AT_CHANNELS = 28,
    AT_CARRIER_HZ = 40,
    AT_SAMPLE_RATE_HZ = 56,
    AT_SNAPSHOTS = 64,
    AT_TIME_MS = 72,
    AT_BIT_DEPTH = 100,
    AT_DELAY_IN_STEP = 236,
    AT_PHASE_IN_STEP = 240,
    AT_NOISE_SOURCE_ON = 248,
};

static uint32_t u32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static uint64_t u64(const uint8_t *bytes) {
    return u32(bytes) | (uint64_t)u32(bytes + 4) << 32;
}

bool heimdall_parse_header(const uint8_t bytes[HEIMDALL_HEADER_BYTES], heimdall_header *out,
                           doa_error *error) {
    if (u32(bytes + AT_SYNC_WORD) != SYNC_WORD)
        return error_set(error, ERROR_BAD_FILE, "has no Heimdall sync word where a frame starts");
    doa_frame frame = {
        .type = SAMPLE_CF32,
        .channels = u32(bytes + AT_CHANNELS),
        .snapshots = u32(bytes + AT_SNAPSHOTS),
        .time_ns = (int64_t)(u64(bytes + AT_TIME_MS) * 1000000),
        .frequency_hz = (double)u64(bytes + AT_CARRIER_HZ),
        .sample_rate_hz = (double)u64(bytes + AT_SAMPLE_RATE_HZ),
    };
    size_t payload_bytes = frame_payload_bytes(&frame);
    if (frame.channels > MAX_CHANNELS || payload_bytes > MAX_PAYLOAD_BYTES)
        return error_set(
            error, ERROR_BAD_FILE,
            "has a frame of %u x %u samples, above the limits of %d channels and 1 GiB",
            frame.channels, frame.snapshots, MAX_CHANNELS);
    if (payload_bytes > 0 && u32(bytes + AT_BIT_DEPTH) != 32)
        return error_set(error, ERROR_BAD_FILE,
                         "has %u-bit samples, not the 32-bit floats that Heimdall's chain ends in",
                         u32(bytes + AT_BIT_DEPTH));
    *out = (heimdall_header){
        .samples = {frame, frame.snapshots},
        .payload_bytes = payload_bytes,
        .has_bearing = payload_bytes > 0 && u32(bytes + AT_FRAME_TYPE) == DATA_FRAME &&
                       u32(bytes + AT_DELAY_IN_STEP) && u32(bytes + AT_PHASE_IN_STEP) &&
                       !u32(bytes + AT_NOISE_SOURCE_ON),
    };
    return true;
}

typedef struct {
    reader base;
    sample_file file;
    heimdall_header header;
    uint64_t end; /* of that header's frame */
} heimdall_reader;

static bool next_header(heimdall_reader *self, doa_error *error) {
    uint8_t bytes[HEIMDALL_HEADER_BYTES];
    uint64_t start = self->end;
    if (!sample_file_read_bytes(&self->file, start, sizeof bytes, bytes, error) ||
        !heimdall_parse_header(bytes, &self->header, error))
        return false;
    self->end += sizeof bytes + self->header.payload_bytes;
    return self->end <= self->file.bytes ||
           error_set(error, ERROR_BAD_FILE,
                     "is cut short in the frame that starts at byte %" PRIu64, start);
}

static bool heimdall_next(reader *base, stretch *out, doa_error *error) {
    heimdall_reader *self = (heimdall_reader *)base;
    do {
        if (self->end >= self->file.bytes || !next_header(self, error))
            return false;
    } while (!self->header.has_bearing);
    *out = self->header.samples;
    return true;
}

static bool heimdall_read(reader *base, stretch_request request, doa_error *error) {
    heimdall_reader *self = (heimdall_reader *)base;
    return sample_file_read_stretch(&self->file, self->end - self->header.payload_bytes,
                                    &self->header.samples, request, error);
}

static void heimdall_rewind(reader *base) {
    ((heimdall_reader *)base)->end = 0;
}

static void heimdall_close(reader *base) {
    sample_file_close(&((heimdall_reader *)base)->file);
    free(base);
}

reader *heimdall_open(const char *path, doa_error *error) {
    reader functions = {heimdall_next, heimdall_read, heimdall_rewind, heimdall_close,
                        .continuous = false};
    heimdall_reader *self = reader_create(sizeof *self, functions, error);
    if (!self)
        return NULL;
    self->file.format =
        (stored_format){.is_complex = true, .kind = NUMBER_FLOAT, .number_bytes = 4};
    return reader_keep_if(sample_file_open(&self->file, path, error), &self->base);
}
