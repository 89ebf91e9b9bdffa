/* A frame's samples, as they came, into the one form that the back ends take: complex floats near
 * unit size, in element order, with the wiring options and the calibration applied. */
#ifndef DSP_COVARIANCE_UNPACK_H
#define DSP_COVARIANCE_UNPACK_H

#include "dsp/array/plan.h"
#include "dsp/batch.h"
#include "dsp/covariance/correction.h"

typedef void (*work_part)(void *job, int part);

/* A way to have a job's parts done side by side. It returns when all are done. */
typedef struct {
    void (*share)(void *context, work_part part, void *job, int parts); /* NULL for none */
    void *context;
} work_sharing;

/* The caller sets the first two, and gives `powers` its room. */
typedef struct {
    work_sharing sharing;
    bool for_device; /* the segments will be read by a GPU, and not by this processor */
    double unit;     /* the frame's mean power that 1 in its unpacked covariance stands for */
    double trace;    /* of that covariance, which is a sum over the snapshots */
    double *powers;  /* each element's diagonal entry */
    double clipped_share;
} unpacked_frame;

/* The segment length that suits frames of this mean length. */
int segment_length_for(size_t snapshots);

static inline int segments_of(const doa_frame *frame, int segment_length) {
    return frame->kind == FRAME_COVARIANCE ? 1 : (int)((frame->snapshots - 1) / segment_length + 1);
}

frame_phases unpack_phases(const array_plan *plan, const doa_frame *frame);

/* Writes the frame's segments. Fails for values that are not finite, or that are no covariance.
 * Undoing a coupling takes LAPACK, and so needs the frame on the host. */
bool unpack_frame(const array_plan *plan, const doa_frame *frame, int segment_length,
                  complex32 *segments, unpacked_frame *out, doa_error *error);

#endif
