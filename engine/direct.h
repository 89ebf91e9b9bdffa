/* Answers frames of an engine's one array on the caller's thread, with no port and no workers. */
#ifndef ENGINE_DIRECT_H
#define ENGINE_DIRECT_H

#include "core/buffer.h"
#include "engine/engine.h"

typedef struct direct direct;

typedef struct {
    size_t count;
    size_t frame_bytes;
    /* Sets what engine_port's `take` does, for the frames from `first` on. Several threads call it
     * at once. Each has `room` of its own for samples, which lasts until their delivery. */
    void (*fill)(void *context, size_t first, doa_answer *batch, size_t count, work_buffer *room);
    /* Gets the answers in the order of their frames, on the caller's thread. */
    void (*deliver)(void *context, size_t first, const doa_answer *batch, size_t count);
    void *context;
} direct_job;

/* The engine must outlive it, and is never started. Returns NULL when out of memory. */
direct *direct_create(engine *core);
/* For one thread at a time. False once the device is lost. */
bool direct_execute(direct *self, const direct_job *job, doa_error *error);
void direct_destroy(direct *self);

#endif
