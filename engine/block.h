/* Answers frames that lie in a GPU's memory, alike and evenly spaced. The host admits one of them,
 * and touches the others only to hand over their findings. */
#ifndef ENGINE_BLOCK_H
#define ENGINE_BLOCK_H

#include "dsp/backend.h"
#include "engine/engine.h"

typedef struct {
    doa_answer first; /* the caller sets what engine_port's `take` does */
    size_t count;
    int64_t strides[3]; /* in bytes: frame, channel, snapshot */
    void *stream;
    /* Gets the findings in order. A frame that is `left_to_host` has yet to be answered. */
    bool (*deliver)(void *context, const doa_answer *first, batch_findings found,
                    const array_model *model, int count, const bool *left_to_host);
    void *context;
} block_job;

/* Each is for an engine of one array that is never started, and for one thread at a time. */

/* Whether the GPU can take these frames where they lie. If not, they go by way of the host. */
bool block_suits(const engine *core, const block_job *job);
/* `deliver` returns false when out of memory. */
bool block_execute(engine *core, block_job *job, doa_error *error);
/* Fails unless this is the memory of the engine's GPU. */
bool block_check_memory(engine *core, const void *samples, doa_error *error);
bool block_download(engine *core, void *to, const void *from, size_t bytes, void *stream,
                    doa_error *error);

#endif
