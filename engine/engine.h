/* Frames in, answers out: batches what has arrived, runs it on worker threads, and keeps order.
 *
 * A worker takes a batch from the port, computes it, and delivers it when its turn comes. No
 * frame changes threads on the way, so an idle engine adds no hand-over to a frame's latency. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "core/answer.h"
#include "dsp/array/settings.h"

typedef struct engine engine;

typedef struct {
    uint32_t id;
    const char *name;
    const array_settings *settings; /* completed */
} engine_array;

typedef struct {
    backend_choice backend;
    uint32_t device;
    uint32_t threads;
    bool library_solver;
    size_t array_count;
    const engine_array *arrays;
} engine_settings;

/* A batch is full with this many frames, or once its payloads reach this many bytes. */
typedef struct {
    size_t frames;
    size_t bytes;
} engine_room;

/* Workers call each function one at a time, but `take` and `deliver` can run at once. */
typedef struct {
    /* Waits for one frame, adds those that are there already while `room` lasts, and returns how
     * many. Returning 0 ends the run; `take` is then not called again. */
    size_t (*take)(void *context, doa_answer *batch, engine_room room);
    /* Gets every batch that was taken, in order. Its results last until the call returns. */
    void (*deliver)(void *context, const doa_answer *batch, size_t count);
    /* Optional. The back end has failed for good: frames now get errors, so end the run. */
    void (*fault)(void *context, const doa_error *error);
    void *context;
} engine_port;

/* How an array's recent frames looked. */
typedef struct {
    uint64_t answers;
    uint32_t elements;
    float power_db[MAX_ELEMENTS]; /* per element, in the samples' units; NaN where there is none */
    bool dead[MAX_ELEMENTS];
    float clipped_share; /* of integer samples, at full scale */
    float peak_db;       /* typical of the strongest source; NaN before the first */
} array_health;

/* The names and array settings must outlive the engine; `settings` and its list need not. */
engine *engine_create(const engine_settings *settings, doa_error *error);
/* Carries each array's index over from a stopped engine, and its running covariance and health
 * where the array is unchanged. */
void engine_inherit(engine *self, const engine *previous);
bool engine_start(engine *self, const engine_port *port, doa_error *error);
/* Waits until the run has ended and all is delivered. False after a fault. It can start again. */
bool engine_join(engine *self, doa_error *error);
void engine_destroy(engine *self);

/* Any thread may call these five at any time. */
const char *engine_backend_name(const engine *self);   /* "cpu" or "cuda" */
const char *engine_backend_reason(const engine *self); /* which device, and why, for the log */
void engine_health(engine *self, size_t array_index, array_health *health);
/* Asks for spectra with an array's results: one at most every `interval_ns`, and fewer where they
 * would take over 2% of a worker's time. With 0, the array's last frame in every batch has one.
 * NO_SPECTRA, as at the start, costs nothing. */
enum { NO_SPECTRA = -1 };
void engine_want_spectra(engine *self, size_t array_index, int64_t interval_ns);
/* How long the slowest worker has been computing its batch. Time in the port does not count. */
int64_t engine_busy_ns(const engine *self);

engine_room engine_batch_room(const engine *self);
/* On an engine that is not running: loads a full batch of these frames, all of one array, into
 * each worker's back-end memory, and times the way from there to results in host memory. */
bool engine_time_resident(engine *self, const doa_frame *frames, size_t count, double seconds,
                          double *us_per_frame, doa_error *error);

#endif
