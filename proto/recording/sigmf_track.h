/* One SigMF recording: a metadata file, and the dataset that it describes. Each capture is a
 * stretch, so no frame spans a change of carrier or a gap. */
#ifndef PROTO_RECORDING_SIGMF_TRACK_H
#define PROTO_RECORDING_SIGMF_TRACK_H

#include "proto/recording/sigmf_files.h"
#include "proto/recording/sigmf_meta.h"

typedef struct {
    reader base;
    char name[NAME_MAX + 1];
    sigmf_meta meta;
    sample_file data; /* set its `as_floats`, and the phase offsets are taken out */
    size_t next_capture;
} sigmf_track;

/* Takes the path of either file. */
sigmf_track *sigmf_track_open(const archive_index *archive, const char *path, doa_error *error);

#endif
