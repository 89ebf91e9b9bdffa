/* What each format of recording provides: its samples, as a row of stretches without a gap. */
#ifndef PROTO_RECORDING_READER_H
#define PROTO_RECORDING_READER_H

#include "core/error.h"
#include "core/frame.h"

/* A stored frame, a SigMF capture, or a whole audio file. */
typedef struct {
    doa_frame frame; /* all but its samples, snapshots, array, sequence and tag */
    uint64_t length; /* in snapshots, and never 0; for a covariance, its side */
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
    void (*rewind)(reader *self); /* NULL for a live receiver */
    void (*close)(reader *self);
    bool continuous; /* its stretches were not meant as frames */
};

/* The time of one of its snapshots. Without a sample rate, all have that of the first. */
int64_t stretch_time_ns(const stretch *self, uint64_t snapshot);
/* Copies the request out of a stretch in memory that has one channel after another. */
void stretch_copy(const stretch *held, const uint8_t *samples, stretch_request request);
/* A format's struct of `bytes` bytes: `functions`, then zeros. */
void *reader_create(size_t bytes, reader functions, doa_error *error);
/* Ends a format's open: returns the reader, or closes it and returns NULL. */
reader *reader_keep_if(bool opened, reader *self);

reader *npy_open(const char *path, bool covariances, doa_error *error);
reader *audio_open(const char *path, doa_error *error);
reader *sigmf_open(const char *path, doa_error *error);
reader *heimdall_open(const char *path, doa_error *error);

#endif
