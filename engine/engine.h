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

/* A batch goes in the `lane` of its first frame, from 0 to the number of arrays. Batches keep their
 * order within a lane, and pass those of other lanes. All frames of one array must use one lane, so
 * a port that leaves them all at 0 gets its answers in the order of its frames.
 *
 * Each function is called by one thread at a time, but different ones can run at once. */
typedef struct {
    /* Waits for one frame, adds those that are there already while `room` lasts, and returns how
     * many. Returning 0 ends the run; `take` is then not called again. */
    size_t (*take)(void *context, doa_answer *batch, engine_room room);
    /* Gets every batch that was taken, in its lane's order. Its results last until the call
     * returns. */
    void (*deliver)(void *context, const doa_answer *batch, size_t count);
    /* Optional. The back end has failed for good: frames now get errors, so end the run. */
    void (*fault)(void *context, const doa_error *error);
    /* Optional. Gets a result again, some time after its delivery, with its spectrum. */
    void (*show)(void *context, size_t array_index, const doa_answer *answer, bool for_screen);
    void *context;
    /* With several arrays, runs one worker more than `engine_workers`, for the port to keep free.
     */
    bool spare_worker;
} engine_port;

/* The computing that one frame of a lane has lately taken. Both are 0 before the first. */
typedef struct {
    int64_t likely_ns; /* rises at once, and falls by steps */
    int64_t least_ns;  /* of the last two batches, since one may have been interrupted */
} frame_cost;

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
/* Carries each array's index and tracks over from a stopped engine, and its running covariance and
 * health where the array is unchanged. */
void engine_inherit(engine *self, const engine *previous);
bool engine_start(engine *self, const engine_port *port, doa_error *error);
/* Waits until the run has ended and all is delivered. False after a fault. It can start again. */
bool engine_join(engine *self, doa_error *error);
void engine_destroy(engine *self);

/* Any thread may call these at any time. */
const char *engine_backend_name(const engine *self);   /* "cpu" or "cuda" */
const char *engine_backend_reason(const engine *self); /* which device, and why, for the log */
bool engine_misses_gpu(const engine *self);            /* one is there, and "auto" cannot use it */
/* NULL on the CPU. It outlives the engine. */
const struct device_ops *engine_device(const engine *self);
void engine_health(engine *self, size_t array_index, array_health *health);
/* Asks for an array's spectra. The port's `show` gets one at most every `interval_ns`, and fewer
 * where they would take over 2% of a core. With SPECTRA_IN_RESULTS, the array's last result in
 * every batch waits for one instead. NO_SPECTRA, as at the start, costs nothing. */
enum { NO_SPECTRA = -1, SPECTRA_IN_RESULTS = 0 };
void engine_want_spectra(engine *self, size_t array_index, int64_t interval_ns);
/* Whether those for `show` need only the points that a screen has. */
void engine_want_screen_size(engine *self, size_t array_index, bool for_screen);
/* The array's index, or the number of arrays for a frame that belongs to none. */
uint32_t engine_lane_of(const engine *self, bool has_header, uint32_t array_id);
size_t engine_array_count(const engine *self);
const array_settings *engine_array_settings(const engine *self, size_t array_index);
frame_cost engine_frame_cost(const engine *self, uint32_t lane);
size_t engine_workers(const engine *self);
/* How long the slowest worker has been in one run of the back end. */
int64_t engine_busy_ns(const engine *self);

engine_room engine_batch_room(const engine *self);
/* On an engine that is not running: loads a full batch of these frames, all of one array, into
 * each worker's back-end memory, and times the way from there to results in host memory. */
bool engine_time_resident(engine *self, const doa_frame *frames, size_t count, double seconds,
                          double *us_per_frame, doa_error *error);

#endif
