/* Any recording as a stream of frames, in memory that does not grow with the file.
 * An error's message gives the cause alone; the caller adds the file's name. */
#ifndef PROTO_RECORDING_RECORDING_H
#define PROTO_RECORDING_RECORDING_H

#include "proto/recording/reader.h"

typedef struct recording recording;

typedef struct {
    bool live; /* and so, of unknown length */
    uint64_t frames;
    uint64_t spare_snapshots; /* that fill no whole frame, and are left out */
} recording_extent;

/* Picks the format by the extension. Looks the whole file over, so that one that is cut short
 * fails here, before its first frame. Several files hold channels side by side, or Heimdall's
 * frames in turn. The paths have to outlive it. */
recording *recording_open(const char *const *paths, size_t count, const recording_options *options,
                          doa_error *error);
/* The same for any reader, which it owns from now on, even when it fails. */
recording *recording_create(reader *source, const recording_options *options, doa_error *error);
recording_extent recording_measure(const recording *self);

/* Describes the next frame, so that the caller can make room for it. False at the end, with
 * ERROR_NONE, and on an error. */
bool recording_next(recording *self, doa_frame *frame, doa_error *error);
/* How the array stood during that frame. */
recording_pose recording_frame_pose(const recording *self);
/* Writes that frame's `frame_payload_bytes`. */
bool recording_read(recording *self, void *samples, doa_error *error);
void recording_close(recording *self);

#endif
