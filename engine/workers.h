/* The engine's insides, for its own files. */
#ifndef ENGINE_WORKERS_H
#define ENGINE_WORKERS_H

#include "engine/estimator.h"
#include "engine/helpers.h"

#include <pthread.h>

typedef struct {
    engine *engine;
    pthread_t thread;
    estimator *estimator;
    doa_answer *answers;
    _Atomic int64_t busy_since_ns; /* 0 while it waits */
    pthread_cond_t turn_came;
    uint64_t ticket;
    bool waits;
    doa_error fault;
} worker;

struct engine {
    const backend_ops *ops;
    char reason[512];
    array_table arrays;
    size_t worker_count, running;
    worker *workers;
    helpers *helpers;
    engine_port port;

    pthread_mutex_t intake; /* held around `take`; guards the next two */
    uint64_t next_ticket;
    bool ended;
    _Atomic int64_t lone_frame_ns; /* what the last batch of one frame took */

    pthread_mutex_t order; /* guards `turn`, and the workers' tickets while they wait */
    uint64_t turn;
    doa_error fault; /* the first; touched only in a batch's turn */
};

#endif
