/* Times the back end alone, on batches that are already in its memory. */
#include "core/clock.h"
#include "engine/workers.h"

#include <stdlib.h>

typedef struct {
    worker *hand;
    const frame_batch *batch;
    int64_t until_ns;
    size_t frames_done;
    doa_error error;
} resident_run;

static void *repeat_batch(void *argument) {
    resident_run *run = argument;
    const backend_ops *ops = run->hand->engine->ops;
    batch_findings findings;
    while (ops->run(estimator_backend(run->hand->estimator), run->batch, &findings, &run->error)) {
        run->frames_done += batch_answers(run->batch);
        if (monotonic_ns() >= run->until_ns) {
            break;
        }
    }
    return NULL;
}

/* Stages a batch of the frames from `*next` on, and runs it once as a warm-up. */
static bool load_batch(resident_run *run, const doa_frame *frames, size_t count, size_t *next) {
    worker *hand = run->hand;
    size_t room = hand->engine->ops->batch_frames;
    for (size_t i = 0; i < room; i++) {
        hand->answers[i] = (doa_answer){.frame = frames[(*next + i) % count], .has_header = true};
    }
    estimator_admit(hand->estimator, hand->answers, room);
    run->batch = estimator_stage(hand->estimator, &run->error);
    if (run->batch != NULL) {
        *next += batch_answers(run->batch);
        repeat_batch(run);
        run->frames_done = 0;
    }
    return run->error.code == ERROR_NONE;
}

static double time_runs(resident_run *runs, size_t count, double seconds) {
    int64_t start_ns = monotonic_ns();
    size_t started = 0;
    for (; started < count; started++) {
        runs[started].until_ns = start_ns + (int64_t)(seconds * 1e9);
        if (pthread_create(&runs[started].hand->thread, NULL, repeat_batch, &runs[started]) != 0) {
            error_set(&runs[started].error, ERROR_SYSTEM, "cannot start a worker thread");
            break;
        }
    }
    size_t frames = 0;
    for (size_t i = 0; i < started; i++) {
        pthread_join(runs[i].hand->thread, NULL);
        frames += runs[i].frames_done;
    }
    return (double)(monotonic_ns() - start_ns) / 1e3 / (double)frames;
}

bool engine_time_resident(engine *self, const doa_frame *frames, size_t count, double seconds,
                          double *us_per_frame, doa_error *error) {
    /* An averaged array's batches run one after another. */
    const array_state *array = arrays_find(&self->arrays, frames->array_id);
    size_t workers = array != NULL && array_averages(array) ? 1 : self->worker_count;
    resident_run *runs = calloc(workers, sizeof *runs);
    if (runs == NULL) {
        return error_no_memory(error);
    }
    bool loaded = true;
    for (size_t i = 0, next = 0; loaded && i < workers; i++) {
        runs[i].hand = &self->workers[i];
        loaded = load_batch(&runs[i], frames, count, &next);
    }
    if (loaded) {
        *us_per_frame = time_runs(runs, workers, seconds);
    }
    error->code = ERROR_NONE;
    for (size_t i = 0; i < workers; i++) {
        *error = runs[i].error.code != ERROR_NONE ? runs[i].error : *error;
    }
    free(runs);
    return error->code == ERROR_NONE;
}
