/* Tells the user which channels a receiver saw clip, and does not repeat it for each frame. */
#ifndef PROTO_RECORDING_OVERDRIVE_H
#define PROTO_RECORDING_OVERDRIVE_H

#include "proto/recording/options.h"

/* Starts as all zeros. */
typedef struct {
    uint32_t told; /* a bit for each channel */
    uint64_t frames, clean_frames_in_a_row;
} overdrive;

void overdrive_add(overdrive *self, uint32_t channels, const recording_options *options);
void overdrive_sum_up(const overdrive *self, uint64_t all_frames, const recording_options *options);

#endif
