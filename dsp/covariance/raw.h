/* Frames that a GPU unpacks itself, from the samples as they came. It does the common case. A frame
 * whose level float cannot take, as with NaN, is left to the host's unpack_frame(). */
#ifndef DSP_COVARIANCE_RAW_H
#define DSP_COVARIANCE_RAW_H

#include "dsp/batch.h"
#include "dsp/covariance/correction.h"

typedef struct {
    const char *samples;
    int64_t channel_stride, snapshot_stride; /* in bytes */
    size_t bytes;                            /* of a frame in host memory */
    frame_phases phases;
    staged_frame staged;
    sample_type type;
    bool pinned;
} raw_frame;

/* Frames on the device are alike and evenly spaced, so `frames` then lists only the first. */
typedef struct {
    const raw_frame *frames;
    bool on_device;
    int64_t frame_stride; /* in bytes */
    void *stream;         /* whose queued work makes the samples */
} raw_batch;

typedef struct {
    const bool *left_to_host; /* for each frame; its findings are then those of silence */
    /* Sums over the frames, for those from host memory. */
    const double *powers; /* of each element, as a mean over the snapshots */
    double clipped_share;
} raw_report;

/* Frames of a mean power within this factor of 1 need no scaling to survive float. */
#define SAFE_POWER 1e16

PORTABLE bool power_suits_float(double power, sample_type type) {
    return (power >= 1 / SAFE_POWER && power <= SAFE_POWER) || sample_is_integer(type);
}

#endif
