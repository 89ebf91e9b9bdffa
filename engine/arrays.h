/* What the engine keeps for each array, and the workers share. */
#ifndef ENGINE_ARRAYS_H
#define ENGINE_ARRAYS_H

#include "dsp/covariance/average.h"
#include "engine/engine.h"
#include "engine/health.h"
#include "engine/situate.h"
#include "engine/sketch.h"

typedef struct {
    uint32_t id;
    const char *name;
    array_plan *plan;
    running_average average; /* touched only in a batch's turn */
    situation whereabouts;   /* likewise */
    health_record *health;
    _Atomic uint64_t answers;
    _Atomic int64_t spectrum_interval_ns;
    atomic_bool spectrum_for_screen;
    _Atomic int64_t next_spectrum_ns; /* whoever sets it to INT64_MAX has the sketch */
    sketch *sketch;                   /* NULL before the first */
} array_state;

static inline bool array_averages(const array_state *array) {
    return array->plan->settings->averaging > 0;
}

typedef struct {
    size_t count;
    array_state *arrays; /* in the config's order */
    array_state **by_id;
    const array_model **models;
    _Atomic uint64_t last_track_id;
} array_table;

/* A table that is zero, or that failed to fill, can be released. */
bool arrays_fill(array_table *self, const engine_array *arrays, size_t count);
void arrays_release(array_table *self);
/* NULL where no array has this id. */
array_state *arrays_find(const array_table *self, uint32_t id);
void arrays_inherit(array_table *self, const array_table *previous);

#endif
