/* An array's covariance averaged across frames. The back end updates the matrices, which are kept
 * near unit size; the weights, which need no matrix, are worked out here. */
#ifndef DSP_COVARIANCE_AVERAGE_H
#define DSP_COVARIANCE_AVERAGE_H

#include "core/buffer.h"
#include "dsp/covariance/unpack.h"

/* Frames are averaged only while this stays the same. */
typedef struct {
    uint64_t tag;
    double first_frequency, frequency_step; /* of the bins, in any unit */
    int bins;
} average_scene;

/* Starts as zeros. */
typedef struct {
    average_scene scene;
    double weight;        /* of all the frames in it */
    double variance;      /* one over the independent snapshots */
    double trace;         /* in the samples' units, weighted: what 1 in the matrices stands for */
    work_buffer matrices; /* one for each bin, as (re, im) pairs of doubles */
} running_average;

static inline size_t average_bytes(size_t elements, size_t bins) {
    return 2 * sizeof(double) * elements * elements * bins;
}

/* Takes in a frame of this mean trace, whose matrices are in `unit`s of power. Sets its weights,
 * and gives it the snapshots and the unit of the average. */
void average_add(running_average *self, double kept, average_scene scene, double unit, double trace,
                 staged_frame *staged);
/* Leaves `self` as it was when out of memory. */
void average_copy(running_average *self, const running_average *from);

#endif
