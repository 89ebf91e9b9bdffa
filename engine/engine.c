#include "engine/engine.h"

#include "core/clock.h"
#include "engine/choice.h"
#include "engine/workers.h"

#include <stdlib.h>
#include <string.h>

enum { QUICK_FRAME_NS = 600000, MOST_HELPERS = 6 };

static bool create_workers(engine *self, const engine_settings *settings, doa_error *error) {
    size_t count =
        settings->threads < self->ops->most_workers ? settings->threads : self->ops->most_workers;
    backend_settings shared = {settings->device, settings->library_solver, self->arrays.count,
                               self->arrays.models};
    self->workers = calloc(count, sizeof *self->workers);
    size_t spare = settings->threads - count;
    self->helpers = helpers_create(spare < MOST_HELPERS ? spare : MOST_HELPERS);
    if (self->workers == NULL || self->helpers == NULL) {
        return error_no_memory(error);
    }
    while (self->worker_count < count) {
        worker *hand = &self->workers[self->worker_count++];
        hand->engine = self;
        pthread_cond_init(&hand->turn_came, NULL);
        hand->answers = calloc(self->ops->batch_frames, sizeof *hand->answers);
        if (hand->answers == NULL) {
            return error_no_memory(error);
        }
        hand->estimator = estimator_create(self->ops, &shared, &self->arrays,
                                           helpers_sharing(self->helpers), error);
        if (hand->estimator == NULL) {
            return false;
        }
    }
    return true;
}

engine *engine_create(const engine_settings *settings, doa_error *error) {
    engine *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&self->intake, NULL);
    pthread_mutex_init(&self->order, NULL);
    self->ops = choose_backend(settings->backend, settings->device, self->reason,
                               sizeof self->reason, error);
    if (self->ops != NULL &&
        (arrays_fill(&self->arrays, settings->arrays, settings->array_count) ||
         error_no_memory(error)) &&
        create_workers(self, settings, error)) {
        return self;
    }
    engine_destroy(self);
    return NULL;
}

void engine_destroy(engine *self) {
    if (self == NULL) {
        return;
    }
    for (size_t i = 0; i < self->worker_count; i++) {
        estimator_destroy(self->workers[i].estimator);
        free(self->workers[i].answers);
        pthread_cond_destroy(&self->workers[i].turn_came);
    }
    free(self->workers);
    helpers_destroy(self->helpers);
    arrays_release(&self->arrays);
    pthread_mutex_destroy(&self->intake);
    pthread_mutex_destroy(&self->order);
    free(self);
}

void engine_inherit(engine *self, const engine *previous) {
    arrays_inherit(&self->arrays, &previous->arrays);
}

static void await_turn(worker *hand, uint64_t ticket) {
    engine *self = hand->engine;
    pthread_mutex_lock(&self->order);
    hand->ticket = ticket;
    hand->waits = true;
    while (self->turn != ticket) {
        pthread_cond_wait(&hand->turn_came, &self->order);
    }
    hand->waits = false;
    pthread_mutex_unlock(&self->order);
}

static void pass_turn(engine *self) {
    pthread_mutex_lock(&self->order);
    self->turn++;
    for (size_t i = 0; i < self->worker_count; i++) {
        if (self->workers[i].waits && self->workers[i].ticket == self->turn) {
            pthread_cond_signal(&self->workers[i].turn_came);
        }
    }
    pthread_mutex_unlock(&self->order);
}

static void report_fault(engine *self, const doa_error *fault) {
    if (self->fault.code == ERROR_NONE) {
        self->fault = *fault;
        if (self->port.fault != NULL) {
            self->port.fault(self->port.context, fault);
        }
    }
}

/* Returns how long the computing took. */
static int64_t answer_batch(worker *hand, size_t count, uint64_t ticket) {
    engine *self = hand->engine;
    if (estimator_admit(hand->estimator, hand->answers, count)) {
        await_turn(hand, ticket);
    }
    int64_t start_ns = monotonic_ns();
    hand->busy_since_ns = start_ns;
    bool healthy = estimator_execute(hand->estimator, &hand->fault);
    int64_t took_ns = monotonic_ns() - start_ns;
    hand->busy_since_ns = 0;

    await_turn(hand, ticket);
    if (!healthy) {
        report_fault(self, &hand->fault);
    }
    estimator_number(hand->estimator);
    self->port.deliver(self->port.context, hand->answers, count);
    pass_turn(self);
    return took_ns;
}

/* While frames come alone and are quickly done, one worker keeps the intake: waking the next would
 * add a fifth to a frame's latency, and that worker's caches would be cold. */
static void *work(void *argument) {
    worker *hand = argument;
    engine *self = hand->engine;
    pthread_mutex_lock(&self->intake);
    while (!self->ended) {
        size_t count = self->port.take(self->port.context, hand->answers, engine_batch_room(self));
        if (count == 0) {
            self->ended = true;
            break;
        }
        uint64_t ticket = self->next_ticket++;
        bool keeps_intake = count == 1 && self->lone_frame_ns < QUICK_FRAME_NS;
        if (!keeps_intake) {
            pthread_mutex_unlock(&self->intake);
        }
        int64_t took_ns = answer_batch(hand, count, ticket);
        if (count == 1) {
            self->lone_frame_ns = took_ns;
        }
        if (!keeps_intake) {
            pthread_mutex_lock(&self->intake);
        }
    }
    pthread_mutex_unlock(&self->intake);
    return NULL;
}

bool engine_start(engine *self, const engine_port *port, doa_error *error) {
    int failure = 0;
    /* No worker takes a frame until all have started, so that a failed start leaves no trace. */
    pthread_mutex_lock(&self->intake);
    self->port = *port;
    while (failure == 0 && self->running < self->worker_count) {
        worker *hand = &self->workers[self->running];
        failure = pthread_create(&hand->thread, NULL, work, hand);
        self->running += failure == 0;
    }
    self->ended = failure != 0;
    pthread_mutex_unlock(&self->intake);
    if (failure != 0) {
        engine_join(self, error);
        return error_set(error, ERROR_SYSTEM, "cannot start a worker thread: %s",
                         strerror(failure));
    }
    return true;
}

bool engine_join(engine *self, doa_error *error) {
    while (self->running > 0) {
        pthread_join(self->workers[--self->running].thread, NULL);
    }
    if (self->fault.code != ERROR_NONE) {
        *error = self->fault;
    }
    return self->fault.code == ERROR_NONE;
}

const char *engine_backend_name(const engine *self) {
    return self->ops->name;
}

const char *engine_backend_reason(const engine *self) {
    return self->reason;
}

void engine_health(engine *self, size_t array_index, array_health *health) {
    array_state *array = &self->arrays.arrays[array_index];
    health_read(array->health, array->plan->settings, health);
    health->answers = array->answers;
}

void engine_want_spectra(engine *self, size_t array_index, int64_t interval_ns) {
    self->arrays.arrays[array_index].spectrum_interval_ns = interval_ns;
}

int64_t engine_busy_ns(const engine *self) {
    int64_t now_ns = monotonic_ns();
    int64_t longest_ns = 0;
    for (size_t i = 0; i < self->worker_count; i++) {
        int64_t since_ns = self->workers[i].busy_since_ns;
        if (since_ns != 0 && now_ns - since_ns > longest_ns) {
            longest_ns = now_ns - since_ns;
        }
    }
    return longest_ns;
}

engine_room engine_batch_room(const engine *self) {
    return (engine_room){self->ops->batch_frames, self->ops->batch_bytes};
}
