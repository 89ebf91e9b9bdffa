/* Snapshots from standard input, which cannot seek and may keep its reader waiting. */
#ifndef PROTO_RECORDING_PIPE_INPUT_H
#define PROTO_RECORDING_PIPE_INPUT_H

#include "proto/recording/wav.h"

typedef struct {
    const recording_options *options;
    bool ended;  /* also by an interrupt or a failure */
    int failure; /* an errno */

    SNDFILE *decoder;              /* NULL for bare samples */
    uint64_t position, stated_end; /* in bytes of samples */
    uint8_t peeked[WAV_PEEK_BYTES];
    size_t peeked_bytes;
} pipe_input;

/* Starts from all zeros, and waits for a WAV's header. It can be closed whether or not this
 * succeeds. */
bool pipe_input_open(pipe_input *self, const recording_options *options, doa_frame *frame,
                     doa_error *error);
/* Waits for `count` snapshots. Gives fewer only once it has `ended`. */
size_t pipe_input_read(pipe_input *self, void *out, size_t count, size_t snapshot_bytes);
void pipe_input_close(pipe_input *self);

#endif
