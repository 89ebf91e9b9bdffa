/* The frames that `bench` runs on, and whether an answer to one of them is right. */
#ifndef CTL_WORKLOAD_H
#define CTL_WORKLOAD_H

#include "ctl/commands.h"
#include "engine/engine.h"

typedef struct {
    const array_settings *array;
    size_t count;   /* at least a full batch, all distinct; a frame's sequence is its place */
    size_t sources; /* in each */
    doa_frame *frames;
    doa_direction *truths; /* frame by frame */
    uint8_t *samples;
} workload;

/* It can be released whether or not this succeeds. */
bool workload_make(workload *self, const job *task, engine_room room, doa_error *error);
/* Whether the answer holds each of its frame's sources, and no other. */
bool workload_check(const workload *self, const doa_answer *answer);
void workload_release(workload *self);

#endif
