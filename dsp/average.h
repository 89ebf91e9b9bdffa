/* An array's covariance averaged across frames. The back end updates the matrix, which has a trace
 * of 1; the weights, which need no matrix, are worked out here. */
#ifndef DSP_AVERAGE_H
#define DSP_AVERAGE_H

#include "dsp/unpack.h"

typedef struct {
    double frequency_hz;
    uint64_t tag;
    double weight;   /* of all the frames in it */
    double variance; /* the sum of their squared weights, each over its snapshots */
    double trace;    /* in the samples' units, weighted */
    double matrix[];
} running_average;

static inline size_t average_bytes(size_t elements) {
    return sizeof(running_average) + 2 * sizeof(double) * elements * elements;
}

/* Takes a frame in: sets its weights, and gives it the snapshots and the unit of the average. */
void average_add(running_average *self, double kept, const doa_frame *frame, double frequency_hz,
                 const unpacked_frame *unpacked, staged_frame *staged);

#endif
