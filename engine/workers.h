/* The engine's insides, for its own files. */
#ifndef ENGINE_WORKERS_H
#define ENGINE_WORKERS_H

#include "engine/estimator.h"
#include "engine/helpers.h"

#include <pthread.h>

typedef struct {
    uint64_t next_ticket; /* guarded by `intake` */
    uint64_t turn;        /* guarded by `order` */
    _Atomic int64_t likely_ns, least_ns;
    int64_t last_ns;
} engine_lane;

typedef struct {
    engine *engine;
    pthread_t thread;
    estimator *estimator;
    doa_answer *answers;
    pthread_cond_t turn_came;
    engine_lane *awaited; /* NULL unless it waits for its turn */
    uint64_t ticket;
    doa_error fault;
} worker;

struct engine {
    const backend_ops *ops;
    char reason[512];
    bool misses_gpu;
    array_table arrays;
    engine_lane *lanes;
    size_t worker_count; /* without the spare one */
    size_t hired, running;
    worker *workers;
    helpers *helpers;
    painter *painter;
    engine_port port;

    pthread_mutex_t intake; /* held around `take`; guards `ended` */
    bool ended;
    pthread_mutex_t order;    /* guards what the workers await */
    pthread_mutex_t delivery; /* held around `deliver`; guards `fault` */
    doa_error fault;          /* the first */
};

#endif
