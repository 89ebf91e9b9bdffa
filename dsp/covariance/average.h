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

typedef struct {
    average_scene scene;
    int64_t time_ns;
    double unit;          /* the power that 1 in its matrices stands for */
    double trace;         /* its mean, in the samples' units */
    double loudest_power; /* of any one element, likewise */
    doa_pose pose;
    double aperture; /* the array's rms extent, in the frame's shortest wavelengths */
} average_frame;

typedef struct {
    double power, snapshots;
} signal_level;

/* Starts as zeros. */
typedef struct {
    average_scene scene;
    double weight;   /* of all the frames in it */
    double variance; /* one over the independent snapshots */
    double trace;    /* in the samples' units, weighted: what 1 in the matrices stands for */
    double power;    /* of the loudest element, weighted */
    signal_level before_jump; /* of no snapshots, unless the last frame's level jumped */
    int64_t time_ns;          /* of the last frame */
    double interval_s;        /* before the last frame */
    doa_pose pose;            /* the mean of the frames in it */
    double pose_variance;     /* in square degrees */
    work_buffer matrices;     /* one for each bin, as (re, im) pairs of doubles */
} running_average;

static inline size_t average_bytes(size_t elements, size_t bins) {
    return 2 * sizeof(double) * elements * elements * bins;
}

/* Sets the frame's weights, and gives it the snapshots and the unit of the average. That starts
 * afresh with a new scene, after a gap in time, and where the level jumps. While the platform
 * turns, it keeps only as much as does not smear a source. */
void average_add(running_average *self, double kept, const average_frame *frame,
                 staged_frame *staged);
/* Leaves `self` as it was when out of memory. */
void average_copy(running_average *self, const running_average *from);

#endif
