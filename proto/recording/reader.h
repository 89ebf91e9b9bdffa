/* What each format of recording provides: its samples, as a row of stretches without a gap. */
#ifndef PROTO_RECORDING_READER_H
#define PROTO_RECORDING_READER_H

#include "core/error.h"
#include "proto/recording/options.h"

#define STANDARD_INPUT "-"

/* How the array stood, in the angles of a frame's extension. One that is not stated is NaN. */
typedef struct {
    bool stated; /* or else the angles mean nothing */
    double heading_deg, pitch_deg, roll_deg;
} recording_pose;

/* A stored frame, a SigMF capture, or a whole audio file. */
typedef struct {
    doa_frame frame; /* all but its samples, snapshots, array, sequence and tag */
    uint64_t length; /* in snapshots, and never 0; for a covariance, its side */
    recording_pose pose;
    bool is_calibration; /* and so holds no bearing */
    uint32_t overdriven; /* a bit for each channel that the receiver saw clip */
} stretch;

/* Snapshots `first` to `first + count` of a stretch go to `out`. Where a frame has one channel
 * after another, each starts `row_length` values behind the last. */
typedef struct {
    uint64_t first;
    size_t count;
    uint8_t *out;
    size_t row_length;
} stretch_request;

/* The first member of each format's own struct. */
typedef struct reader reader;
struct reader {
    /* False at the end, and then sets `error` only where something is wrong. */
    bool (*next)(reader *self, stretch *out, doa_error *error);
    /* Reads from the stretch that `next` gave last. Requests go forward. */
    bool (*read)(reader *self, stretch_request request, doa_error *error);
    void (*rewind)(reader *self); /* NULL for a live receiver or a pipe */
    void (*close)(reader *self);
    bool continuous; /* its stretches were not meant as frames */
};

/* Samples in the order in which they are stored, counted from 0. */
typedef struct {
    bool (*read)(void *context, uint64_t first, size_t count, void *out, doa_error *error);
    void *context;
} value_source;

static inline size_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline size_t frame_snapshot_bytes(const doa_frame *frame) {
    return frame->channels * sample_bytes(frame->type);
}

/* The time of one of its snapshots. Without a sample rate, all have that of the first. */
int64_t stretch_time_ns(const stretch *self, uint64_t snapshot);
/* Serves a request from a stretch that starts at `first_value`, in its own layout. */
bool stretch_gather(const stretch *stored, value_source values, uint64_t first_value,
                    stretch_request request, doa_error *error);
/* The same from memory. */
void stretch_copy(const stretch *held, const void *samples, stretch_request request);
/* A format's struct of `bytes` bytes: `functions`, then zeros. */
void *reader_create(size_t bytes, reader functions, doa_error *error);
/* Ends a format's open: returns the reader, or closes it and returns NULL. */
reader *reader_keep_if(bool opened, reader *self);
/* In upper or lower case. */
bool path_ends_in(const char *path, const char *extension);
/* Puts the name of one of a recording's files in front of the message, and returns false. */
bool reader_blame(const char *path, doa_error *error);

/* A format's open. It may keep the paths, and copies what it needs of the options. */
typedef reader *file_opener(const char *path, const recording_options *options, doa_error *error);
typedef reader *files_opener(const char *const *paths, size_t count,
                             const recording_options *options, doa_error *error);
file_opener npy_open, mat_open, audio_open, raw_open, pipe_open, sigmf_archive_open;
files_opener sigmf_open, heimdall_open;

#endif
