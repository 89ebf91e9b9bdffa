#include "proto/recording/heimdall.h"

#include <string.h>

enum { SYNC_WORD = 0x2bf7b95a, DATA_FRAME = 0, MAX_PAYLOAD_BYTES = 1 << 30 };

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
    AT_OVERDRIVE_FLAGS = 104,
    AT_GAINS_TENTH_DB = 108,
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
    if (u32(bytes + AT_SYNC_WORD) != SYNC_WORD) {
        return error_set(error, ERROR_BAD_FILE, "has no Heimdall sync word where a frame starts");
    }
    doa_frame frame = {
        .type = SAMPLE_CF32,
        .channels = u32(bytes + AT_CHANNELS),
        .snapshots = u32(bytes + AT_SNAPSHOTS),
        .frequency_hz = (double)u64(bytes + AT_CARRIER_HZ),
        .sample_rate_hz = (double)u64(bytes + AT_SAMPLE_RATE_HZ),
    };
    size_t payload_bytes = frame_payload_bytes(&frame);
    if (frame.channels > HEIMDALL_MAX_CHANNELS || payload_bytes > MAX_PAYLOAD_BYTES) {
        return error_set(
            error, ERROR_BAD_FILE,
            "has a frame of %u x %u samples, above the limits of %d channels and 1 GiB",
            frame.channels, frame.snapshots, HEIMDALL_MAX_CHANNELS);
    }
    if (payload_bytes > 0 && u32(bytes + AT_BIT_DEPTH) != 32) {
        return error_set(error, ERROR_BAD_FILE,
                         "has %u-bit samples, not the 32-bit floats that Heimdall's chain ends in",
                         u32(bytes + AT_BIT_DEPTH));
    }
    *out = (heimdall_header){
        .samples = {frame, frame.snapshots, .overdriven = u32(bytes + AT_OVERDRIVE_FLAGS)},
        .payload_bytes = payload_bytes,
        .has_bearing = payload_bytes > 0 && u32(bytes + AT_FRAME_TYPE) == DATA_FRAME &&
                       u32(bytes + AT_DELAY_IN_STEP) && u32(bytes + AT_PHASE_IN_STEP) &&
                       !u32(bytes + AT_NOISE_SOURCE_ON),
    };
    memcpy(out->gains_tenth_db, bytes + AT_GAINS_TENTH_DB, sizeof out->gains_tenth_db);
    /* The stamp marks the frame's end, and is 0 where there was no clock. */
    uint64_t end_ns = u64(bytes + AT_TIME_MS) * 1000000;
    uint64_t duration_ns = (uint64_t)stretch_time_ns(&out->samples, frame.snapshots);
    out->samples.frame.time_ns = end_ns == 0 ? 0 : (int64_t)(end_ns - duration_ns);
    return true;
}
