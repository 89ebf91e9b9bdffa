/* The main thread never waits for the workers. It asks the run to end, goes on with status, HTTP
 * and the watchdog, and acts when EVENT_DRAINED comes. A stalled reader cannot freeze it. */
#include "daemon/service.h"

#include "core/clock.h"
#include "daemon/events.h"
#include "daemon/http.h"
#include "daemon/intake.h"
#include "daemon/log.h"
#include "daemon/monitor.h"
#include "daemon/sockets.h"
#include "daemon/spectrum_clients.h"
#include "daemon/units.h"

#include <malloc.h>
#include <systemd/sd-daemon.h>

typedef struct {
    const char *config_path;
    setup running, next; /* the second only while a reload waits for the run to end */
    bool reload_awaited; /* by systemd */
    tally counts;
    sockets *wires;
    intake *source;
    outputs *sinks;
    spectrum_clients clients;
    http pages;
    monitor watch;
    _Atomic int64_t stop_deadline_ns;
    atomic_bool answers_lost;
} service;

static bool is_stopping(const service *self) {
    return self->stop_deadline_ns != NEVER;
}

static size_t take(void *context, doa_answer *batch, engine_room room) {
    service *self = context;
    return intake_take(self->source, batch, room);
}

static void log_first_rejection(const doa_answer *batch, size_t count) {
    static log_ration ration;
    while (count > 0 && batch->error.code == ERROR_NONE)
        batch++, count--;
    if (count > 0 && log_allows(&ration))
        log_line(LOG_WARNING, "rejected a frame: %s", batch->error.message);
}

static void deliver(void *context, const doa_answer *batch, size_t count) {
    service *self = context;
    uint64_t rejected_before = self->counts.rejected;
    if (!outputs_deliver(self->sinks, batch, count) && monotonic_ns() >= self->stop_deadline_ns) {
        self->answers_lost = true;
    }
    if (self->counts.rejected != rejected_before)
        log_first_rejection(batch, count);
    spectrum_clients_show_results(&self->clients, batch, count);
    intake_release(self->source, batch, count);
}

static void show(void *context, size_t array_index, const doa_answer *answer, bool for_screen) {
    service *self = context;
    spectrum_clients_show_spectrum(&self->clients, array_index, answer, for_screen);
}

static void fault(void *context, const doa_error *error) {
    (void)context;
    log_line(LOG_CRIT, "the back end has failed: %s", error->message);
    events_post(EVENT_FAULT);
}

static bool begin_run(service *self, doa_error *error) {
    for (size_t i = 0; i < self->running.config->output_count; i++)
        outputs_give_up_at(self->sinks, i, self->stop_deadline_ns);
    engine_port port = {take, deliver, fault, show, self, .spare_worker = true};
    if (!intake_begin_run(self->source, self->running.solver, error))
        return false;
    if (engine_start(self->running.solver, &port, error))
        return true;
    intake_end_run(self->source);
    return false;
}

static bool connect_to(service *self, const setup *to, doa_error *error) {
    const doa_config *config = to->config;
    const engine *solver = to->solver;
    if (!http_switch(&self->pages, &config->http, error) ||
        !sockets_switch(self->wires, config, error))
        return false;
    outputs_attach(self->sinks, config, sockets_outputs(self->wires));
    spectrum_clients_attach(&self->clients, config, sockets_outputs(self->wires));
    return intake_attach(self->source, config, sockets_inputs(self->wires), solver, error);
}

static void announce(const service *self, const char *verb) {
    const doa_config *config = self->running.config;
    log_line(LOG_INFO, "%s %s: %zu array%s on the %s back end (%s)", verb, self->config_path,
             config->array_count, config->array_count == 1 ? "" : "s",
             engine_backend_name(self->running.solver),
             engine_backend_reason(self->running.solver));
    if (engine_misses_gpu(self->running.solver)) {
        log_line(LOG_WARNING, "this machine has a GPU, but doad runs on %s",
                 engine_backend_reason(self->running.solver));
    }
    for (size_t i = 0; i < config->input_count; i++)
        log_line(LOG_INFO, "frames in: %s", config->inputs[i].endpoint);
    for (size_t i = 0; i < config->output_count; i++)
        log_line(LOG_INFO, "%s out: %s", config->outputs[i].spectrum_hz > 0 ? "spectra" : "answers",
                 config->outputs[i].endpoint);
    if (config->http.listen)
        log_line(LOG_INFO, "live page: http://%s/", config->http.listen);
}

static void refuse_reload(service *self, const doa_error *error) {
    log_line(LOG_ERR, "the reload failed, and the old config stays: %s", error->message);
    self->watch.current.failed_reloads++;
}

static void notify_ready(service *self) {
    if (self->reload_awaited && !is_stopping(self))
        sd_notify(false, "READY=1");
    self->reload_awaited = false;
}

/* `systemctl reload` waits for READY, and a reader may stay away for ever. */
static void excuse_held_reload(service *self) {
    const char *output = self->watch.current.held_back_by;
    if (!self->reload_awaited || !output)
        return;
    log_line(LOG_WARNING,
             "the reload waits until the reader of %s takes its answers, or for %d s if it removes "
             "that output",
             output, PUSH_PATIENCE_MS / 1000);
    notify_ready(self);
}

static void begin_reload(service *self) {
    sd_notify(false, "RELOADING=1");
    self->reload_awaited = true;
    setup fresh;
    doa_error error;
    if (!setup_load(&fresh, self->config_path, &error)) {
        refuse_reload(self, &error);
        if (!self->next.config)
            notify_ready(self);
        return;
    }
    setup_clear(&self->next);
    self->next = fresh;
    /* Or a reload could never remove an output whose reader is gone for good. */
    int64_t deadline_ns = monotonic_ns() + PUSH_PATIENCE_MS * NS_PER_MS;
    for (size_t i = 0; i < self->running.config->output_count; i++) {
        bool stays = sockets_would_keep(sockets_outputs(self->wires)[i], fresh.config);
        outputs_give_up_at(self->sinks, i, stays ? NEVER : deadline_ns);
    }
    intake_pause(self->source);
}

static void salvage(service *self, size_t input_index) {
    size_t dropped = intake_salvage(self->source, input_index);
    if (dropped > 0) {
        log_line(LOG_WARNING, "dropped %zu frames that still waited at %s, which closes", dropped,
                 self->running.config->inputs[input_index].endpoint);
    }
}

/* False only where the old sockets cannot be had back either. */
static bool finish_reload(service *self, doa_error *error) {
    for (size_t i = 0; i < self->running.config->input_count; i++)
        if (!sockets_would_keep(sockets_inputs(self->wires)[i], self->next.config))
            salvage(self, i);
    if (!connect_to(self, &self->next, error)) {
        refuse_reload(self, error);
        return connect_to(self, &self->running, error);
    }
    engine_inherit(self->next.solver, self->running.solver);
    setup previous = self->running;
    self->running = self->next;
    self->next = previous;
    self->watch.current.reloads++;
    announce(self, "reloaded");
    return true;
}

static void begin_stop(service *self, bool reads_on) {
    sd_notify(false, "STOPPING=1");
    log_line(LOG_INFO, "stopping");
    self->stop_deadline_ns = monotonic_ns() + PUSH_PATIENCE_MS * NS_PER_MS;
    for (size_t i = 0; i < self->running.config->output_count; i++)
        outputs_give_up_at(self->sinks, i, self->stop_deadline_ns);
    intake_stop(self->source, self->stop_deadline_ns, reads_on);
}

static bool begin_next_run(service *self, doa_error *error) {
    if ((!is_stopping(self) && !finish_reload(self, error)) || !begin_run(self, error))
        return false;
    /* Only now, since taking an engine down is slow and frames are waiting. */
    setup_clear(&self->next);
    malloc_trim(0); /* the old workers' memory lies in heaps that the new ones may never use */
    notify_ready(self);
    return true;
}

static const char *state_name(const service *self) {
    if (is_stopping(self))
        return "stopping";
    return self->next.config ? "reloading" : "serving";
}

static bool serve(service *self, doa_error *error) {
    for (;;) {
        int timeout_ms = monitor_update(&self->watch, &self->running, state_name(self));
        excuse_held_reload(self);
        http_serve(&self->pages, &self->watch.current, self->clients.viewers);
        spectrum_clients_update(&self->clients, self->running.solver);
        unsigned events =
            events_wait(http_fd(&self->pages), http_timeout_ms(&self->pages, timeout_ms));
        if (events & (EVENT_STOP | EVENT_FAULT) && !is_stopping(self))
            begin_stop(self, !(events & EVENT_FAULT));
        if (events & EVENT_DRAINED) {
            bool finished = intake_end_run(self->source);
            if (!engine_join(self->running.solver, error))
                return false;
            if (finished)
                return true;
            if (!begin_next_run(self, error))
                return false;
        }
        if (events & EVENT_RELOAD && !is_stopping(self))
            begin_reload(self);
    }
}

static bool start(service *self, doa_error *error) {
    if (!events_open(error) || !setup_load(&self->running, self->config_path, error) ||
        !(self->wires = sockets_create(error)) ||
        !(self->source = intake_create(&self->counts, error)) ||
        !(self->sinks = outputs_create(&self->counts, error)) ||
        !spectrum_clients_open(&self->clients, error) || !connect_to(self, &self->running, error) ||
        !begin_run(self, error))
        return false;
    monitor_init(&self->watch, &self->counts, self->sinks, sockets_network(self->wires));
    announce(self, "serving");
    sd_notify(false, "READY=1");
    return true;
}

/* False where answers were left in a push output's queue. */
static bool shut_down(service *self) {
    http_close(&self->pages);
    intake_destroy(self->source);
    outputs_destroy(self->sinks);
    spectrum_clients_close(&self->clients);
    bool flushed = sockets_destroy(self->wires, is_stopping(self) ? self->stop_deadline_ns : 0);
    setup_clear(&self->next);
    setup_clear(&self->running);
    return flushed;
}

bool service_run(const char *config_path, doa_error *error) {
    service self = {.config_path = config_path, .stop_deadline_ns = NEVER};
    bool served = start(&self, error) && serve(&self, error);
    intake_losses lost =
        served ? intake_finish(self.source, self.running.config->input_count) : (intake_losses){0};
    bool flushed = shut_down(&self);
    if (!served)
        return false;
    if (lost.late > 0) {
        log_line(LOG_WARNING, "dropped %ju frames from senders that went on during the stop",
                 (uintmax_t)lost.late);
    }
    frame_counts frames = tally_frames(&self.counts);
    log_line(LOG_INFO, "stopped after %ju frames: %ju answered, %ju rejected, %ju dropped",
             (uintmax_t)frames.received, (uintmax_t)frames.answered, (uintmax_t)frames.rejected,
             (uintmax_t)frames.dropped);
    if (!flushed || self.answers_lost) {
        return error_set(error, ERROR_SYSTEM,
                         "answers were lost: a push output's reader did not take them within %d s",
                         PUSH_PATIENCE_MS / 1000);
    }
    return lost.overdue == 0 ||
           error_set(error, ERROR_SYSTEM,
                     "%ju frames were lost: the stop had no time for them in %d s",
                     (uintmax_t)lost.overdue, PUSH_PATIENCE_MS / 1000);
}
