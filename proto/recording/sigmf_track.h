/* One SigMF recording: a metadata file, and the dataset that it describes. */
#ifndef PROTO_RECORDING_SIGMF_TRACK_H
#define PROTO_RECORDING_SIGMF_TRACK_H

#include "proto/recording/sample_file.h"

enum { SIGMF_MAX_CHANNELS = 4096 };

typedef struct {
    stretch samples; /* whose length may be 0 */
    uint64_t offset; /* in the dataset's bytes */
} sigmf_capture;

typedef struct {
    sample_file data;
    size_t capture_count;
    sigmf_capture *captures;
} sigmf_track;

/* Takes the path of either file. It can be closed whether or not this succeeds. */
bool sigmf_track_open(sigmf_track *self, const char *path, doa_error *error);
void sigmf_track_close(sigmf_track *self);

#endif
