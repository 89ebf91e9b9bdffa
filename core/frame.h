/* One frame of antenna data, as a view of bytes that someone else owns. */
#ifndef CORE_FRAME_H
#define CORE_FRAME_H

#include "core/error.h"
#include "dsp/portable.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The values of both enums are those on the wire. */
typedef enum { FRAME_SNAPSHOTS, FRAME_COVARIANCE, FRAME_POSE } frame_kind;

typedef enum {
    SAMPLE_CF32,
    SAMPLE_CF64,
    SAMPLE_CI16,
    SAMPLE_CI8,
    SAMPLE_CU8,
    SAMPLE_F32,
    SAMPLE_I16,
    SAMPLE_I32,
    SAMPLE_TYPE_COUNT,
} sample_type;

/* As users write them. */
extern const char *const SAMPLE_TYPE_NAMES[SAMPLE_TYPE_COUNT];

/* How the array stands. After the heading, +x is raised by the pitch, and then +y by the roll. */
typedef struct {
    double heading_deg; /* of +x, clockwise from north */
    double pitch_deg, roll_deg;
} doa_pose;

/* In the order of the wire. NaN where a value is not stated. */
typedef struct {
    doa_pose pose;
    double doppler_cycles; /* the phase gained from one transmitter's turn to the next */
} frame_extension;

typedef struct {
    frame_kind kind;
    sample_type type;
    bool interleaved;
    uint32_t array_id;
    uint32_t channels;
    uint32_t snapshots; /* for a covariance, how many were averaged */
    uint64_t sequence;
    int64_t time_ns;
    double frequency_hz; /* 0 takes the array's */
    double sample_rate_hz;
    uint64_t tag;
    const void *samples;   /* little-endian, at any alignment */
    bool pinned;           /* the GPU can read them where they lie */
    bool has_extension;    /* or else `extension` means nothing, so read it with frame_stated() */
    bool heading_is_stale; /* the platform has one, but nobody knows it now */
    frame_extension extension;
} doa_frame;

static inline frame_extension frame_stated(const doa_frame *frame) {
    frame_extension none = {{NAN, NAN, NAN}, NAN};
    return frame->has_extension ? frame->extension : none;
}

static inline bool pose_is_tilted(doa_pose pose) {
    return !isnan(pose.pitch_deg) || !isnan(pose.roll_deg);
}

/* A frame that states nothing gets no extension. */
static inline void frame_state(doa_frame *frame, frame_extension values) {
    frame->has_extension = !isnan(values.pose.heading_deg) || pose_is_tilted(values.pose) ||
                           !isnan(values.doppler_cycles);
    frame->extension = values;
}

bool frame_check_extension(const doa_frame *frame, doa_error *error);

static inline size_t sample_bytes(sample_type type) {
    static const uint8_t bytes[SAMPLE_TYPE_COUNT] = {8, 16, 4, 2, 2, 4, 2, 4};
    return bytes[type];
}

static inline bool sample_is_complex(sample_type type) {
    return type <= SAMPLE_CU8;
}

PORTABLE bool sample_is_integer(sample_type type) {
    return type != SAMPLE_CF32 && type != SAMPLE_CF64 && type != SAMPLE_F32;
}

/* How many values each channel has in the frame. */
static inline uint32_t frame_row_length(const doa_frame *frame) {
    return frame->kind == FRAME_COVARIANCE ? frame->channels : frame->snapshots;
}

/* SIZE_MAX where the header's counts overflow. */
static inline size_t frame_payload_bytes(const doa_frame *frame) {
    size_t bytes;
    size_t values = (size_t)frame->channels * frame_row_length(frame);
    return __builtin_mul_overflow(values, sample_bytes(frame->type), &bytes) ? SIZE_MAX : bytes;
}

#endif
