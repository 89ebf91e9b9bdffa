/* What the user and the array say about a recording, and the way back to the user. */
#ifndef PROTO_RECORDING_OPTIONS_H
#define PROTO_RECORDING_OPTIONS_H

#include "core/frame.h"

typedef enum {
    CUT_AS_STORED, /* stored frames stay whole, and a continuous recording is cut into seconds */
    CUT_EVERY,     /* `snapshots` */
    CUT_NOWHERE,   /* all is one frame */
} recording_cut;

typedef struct {
    recording_cut cut;
    uint32_t snapshots;
    uint32_t covariance_snapshots; /* not 0 where a matrix file holds covariances */
    double frequency_hz;           /* these two replace the file's own, unless they are 0 */
    double sample_rate_hz;
    size_t max_frame_bytes;

    /* For files that do not say which of their numbers are channels. */
    uint32_t channels;
    bool may_have_more_channels;
    bool needs_complex;
    const char *variable; /* of a .mat file; NULL for the one that fits */
    bool raw;             /* bare samples of `raw_type` */
    sample_type raw_type;
    bool iq_pairs; /* audio channels are I, Q, I, Q */

    const char *name;                      /* of the recording, for notes */
    void (*note)(const char *format, ...); /* may be NULL */
    bool (*interrupted)(void);             /* ends the wait for a pipe */
} recording_options;

/* Tells the user of something that is no error. */
__attribute__((format(printf, 2, 3))) void recording_note(const recording_options *options,
                                                          const char *format, ...);
/* The snapshots in a frame of a continuous recording that is `CUT_AS_STORED`. */
uint64_t recording_default_length(const recording_options *options, const doa_frame *frame);
void recording_note_spare(const recording_options *options, uint64_t snapshots);

#endif
