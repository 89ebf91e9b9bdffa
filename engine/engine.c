#include "engine/engine.h"

#include "core/clock.h"
#include "engine/choice.h"
#include "engine/workers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { QUICK_FRAME_NS = 600000, MOST_HELPERS = 6 };
/* One cheap batch must not open the gate to a full one of dear frames. */
enum { STEEPEST_FALL = 4 };

static bool create_workers(engine *self, const engine_settings *settings, doa_error *error) {
    size_t count =
        settings->threads < self->ops->most_workers ? settings->threads : self->ops->most_workers;
    backend_settings shared = {settings->device, settings->library_solver, self->arrays.count,
                               self->arrays.models};
    size_t wanted = count + (self->arrays.count > 1);
    self->worker_count = count;
    self->workers = calloc(wanted, sizeof *self->workers);
    self->lanes = calloc(self->arrays.count + 1, sizeof *self->lanes);
    size_t spare = settings->threads - count;
    self->helpers = helpers_create(spare < MOST_HELPERS ? spare : MOST_HELPERS);
    if (self->workers == NULL || self->lanes == NULL || self->helpers == NULL) {
        return error_no_memory(error);
    }
    while (self->hired < wanted) {
        worker *hand = &self->workers[self->hired++];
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
    pthread_mutex_init(&self->delivery, NULL);
    self->ops = choose_backend(settings->backend, settings->device, self->reason,
                               sizeof self->reason, error);
    self->misses_gpu =
        settings->backend == BACKEND_AUTO && self->ops == &cpu_backend && gpu_is_present();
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
    painter_destroy(self->painter);
    for (size_t i = 0; i < self->hired; i++) {
        estimator_destroy(self->workers[i].estimator);
        free(self->workers[i].answers);
        pthread_cond_destroy(&self->workers[i].turn_came);
    }
    free(self->workers);
    free(self->lanes);
    helpers_destroy(self->helpers);
    arrays_release(&self->arrays);
    pthread_mutex_destroy(&self->intake);
    pthread_mutex_destroy(&self->order);
    pthread_mutex_destroy(&self->delivery);
    free(self);
}

void engine_inherit(engine *self, const engine *previous) {
    arrays_inherit(&self->arrays, &previous->arrays);
}

static void await_turn(worker *hand, engine_lane *lane, uint64_t ticket) {
    engine *self = hand->engine;
    pthread_mutex_lock(&self->order);
    hand->awaited = lane;
    hand->ticket = ticket;
    while (lane->turn != ticket) {
        pthread_cond_wait(&hand->turn_came, &self->order);
    }
    hand->awaited = NULL;
    pthread_mutex_unlock(&self->order);
}

static void pass_turn(engine *self, engine_lane *lane) {
    pthread_mutex_lock(&self->order);
    lane->turn++;
    for (size_t i = 0; i < self->hired; i++) {
        if (self->workers[i].awaited == lane && self->workers[i].ticket == lane->turn) {
            pthread_cond_signal(&self->workers[i].turn_came);
        }
    }
    pthread_mutex_unlock(&self->order);
}

static void note_cost(engine_lane *lane, int64_t frame_ns) {
    int64_t likely_ns = MAX(frame_ns, lane->likely_ns / STEEPEST_FALL);
    atomic_store_explicit(&lane->likely_ns, likely_ns, memory_order_relaxed);
    atomic_store_explicit(&lane->least_ns, MIN(frame_ns, lane->last_ns), memory_order_relaxed);
    lane->last_ns = frame_ns;
}

static void report_fault(engine *self, const doa_error *fault) {
    if (self->fault.code == ERROR_NONE) {
        self->fault = *fault;
        if (self->port.fault != NULL) {
            self->port.fault(self->port.context, fault);
        }
    }
}

static void answer_batch(worker *hand, size_t count, engine_lane *lane, uint64_t ticket) {
    engine *self = hand->engine;
    if (estimator_admit(hand->estimator, hand->answers, count)) {
        await_turn(hand, lane, ticket);
    }
    int64_t start_ns = monotonic_ns();
    bool healthy = estimator_execute(hand->estimator, &hand->fault);
    int64_t took_ns = monotonic_ns() - start_ns;

    /* From here on, each array's results come one after another, in the order of their frames. */
    await_turn(hand, lane, ticket);
    size_t results = estimator_number(hand->estimator);
    /* Rejected frames cost nothing, and so tell of the next ones only where nothing else does. */
    if (results > 0 || lane->last_ns == 0) {
        note_cost(lane, results > 0 ? took_ns / (int64_t)results + 1 : QUICK_FRAME_NS);
    }
    pthread_mutex_lock(&self->delivery);
    if (!healthy) {
        report_fault(self, &hand->fault);
    }
    self->port.deliver(self->port.context, hand->answers, count);
    pthread_mutex_unlock(&self->delivery);
    pass_turn(self, lane);
    estimator_hand_over_sketches(hand->estimator, self->painter);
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
        engine_lane *lane = &self->lanes[hand->answers->lane];
        uint64_t ticket = lane->next_ticket++;
        int64_t likely_ns = lane->likely_ns;
        bool keeps_intake = count == 1 && likely_ns > 0 && likely_ns < QUICK_FRAME_NS;
        if (!keeps_intake) {
            pthread_mutex_unlock(&self->intake);
        }
        answer_batch(hand, count, lane, ticket);
        if (!keeps_intake) {
            pthread_mutex_lock(&self->intake);
        }
    }
    pthread_mutex_unlock(&self->intake);
    return NULL;
}

bool engine_start(engine *self, const engine_port *port, doa_error *error) {
    if (port->show != NULL && self->painter == NULL &&
        (self->painter = painter_create(&self->arrays, error)) == NULL) {
        return false;
    }
    size_t wanted = port->spare_worker ? self->hired : self->worker_count;
    int failure = 0;
    /* No worker takes a frame until all have started, so that a failed start leaves no trace. */
    pthread_mutex_lock(&self->intake);
    self->port = *port;
    if (port->show != NULL) {
        painter_serve(self->painter, &self->port);
    }
    while (failure == 0 && self->running < wanted) {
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
    if (self->painter != NULL) {
        painter_serve(self->painter, NULL);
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

const device_ops *engine_device(const engine *self) {
    return self->ops->device;
}

bool engine_misses_gpu(const engine *self) {
    return self->misses_gpu;
}

void engine_health(engine *self, size_t array_index, array_health *health) {
    array_state *array = &self->arrays.arrays[array_index];
    health_read(array->health, array->plan->settings, health);
    health->answers = array->answers;
}

void engine_want_spectra(engine *self, size_t array_index, int64_t interval_ns) {
    self->arrays.arrays[array_index].spectrum_interval_ns = interval_ns;
}

void engine_want_screen_size(engine *self, size_t array_index, bool for_screen) {
    self->arrays.arrays[array_index].spectrum_for_screen = for_screen;
}

uint32_t engine_lane_of(const engine *self, bool has_header, uint32_t array_id) {
    const array_state *array = has_header ? arrays_find(&self->arrays, array_id) : NULL;
    return (uint32_t)(array != NULL ? (size_t)(array - self->arrays.arrays) : self->arrays.count);
}

size_t engine_array_count(const engine *self) {
    return self->arrays.count;
}

const array_settings *engine_array_settings(const engine *self, size_t array_index) {
    return self->arrays.arrays[array_index].plan->settings;
}

frame_cost engine_frame_cost(const engine *self, uint32_t lane) {
    return (frame_cost){self->lanes[lane].likely_ns, self->lanes[lane].least_ns};
}

size_t engine_workers(const engine *self) {
    return self->worker_count;
}

int64_t engine_busy_ns(const engine *self) {
    int64_t now_ns = monotonic_ns();
    int64_t longest_ns = 0;
    for (size_t i = 0; i < self->hired; i++) {
        int64_t since_ns = estimator_busy_since_ns(self->workers[i].estimator);
        if (since_ns != 0 && now_ns - since_ns > longest_ns) {
            longest_ns = now_ns - since_ns;
        }
    }
    return longest_ns;
}

engine_room engine_batch_room(const engine *self) {
    return (engine_room){self->ops->batch_frames, self->ops->batch_bytes};
}
