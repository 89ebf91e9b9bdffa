#include "daemon/monitor.h"

#include "core/clock.h"
#include "daemon/descriptors.h"
#include "daemon/log.h"
#include "daemon/units.h"

#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>

enum {
    TICK_MS = 100,
    FEEDS_PER_WATCHDOG = 4,
    DEFAULT_HANG_S = 30, /* under systemd, WatchdogSec takes its place */
    LATENCY_WINDOW_S = 5,
};

void monitor_init(monitor *self, tally *counts, outputs *sinks, net *network) {
    uint64_t watchdog_us = 0;
    sd_watchdog_enabled(false, &watchdog_us);
    int64_t now_ns = monotonic_ns();
    *self = (monitor){.current.counts = counts,
                      .counts = counts,
                      .sinks = sinks,
                      .network = network,
                      .started_ns = now_ns,
                      .watchdog_ns = (int64_t)watchdog_us * NS_PER_US,
                      .published_ns = now_ns};
}

static void log_change(const char *before, const report *now) {
    static log_ration ration;
    if (strcmp(before, now->problem) == 0 || !log_allows(&ration))
        return;
    if (*now->problem)
        log_line(now->worker_hangs ? LOG_ERR : LOG_WARNING, "%s", now->problem);
    else
        log_line(LOG_NOTICE, "no longer waiting");
}

static void diagnose(monitor *self) {
    report *now = &self->current;
    char before[sizeof now->problem];
    memcpy(before, now->problem, sizeof before);
    int64_t hang_ns = self->watchdog_ns ? self->watchdog_ns : DEFAULT_HANG_S * NS_PER_S;
    now->worker_hangs = engine_busy_ns(now->solver) > hang_ns;
    now->held_back_by = outputs_holding_back(self->sinks);
    now->problem[0] = '\0';
    if (now->worker_hangs)
        snprintf(now->problem, sizeof now->problem, "a worker has spent over %g s on one batch",
                 (double)hang_ns / NS_PER_S);
    else if (now->held_back_by)
        snprintf(now->problem, sizeof now->problem, "held back: nobody reads the push output %s",
                 now->held_back_by);
    log_change(before, now);
}

static void count_peers(monitor *self) {
    net_counts cuts = net_count(self->network);
    const peer_counter peers[PEER_COUNTERS] = {
        {"senders_cut_off", "Connections that ended with frames unread.", cuts.senders_cut_off},
        {"subscriber_overflows", "Times that a subscriber began to miss answers.",
         self->counts->subscriber_overflows},
        {"subscribers_cut_off", "Subscribers disconnected for not reading.",
         cuts.subscribers_cut_off},
        {"connections_refused", "Connections refused at the limit on open files.",
         descriptors_refusals()},
    };
    memcpy(self->current.peers, peers, sizeof peers);
}

/* A reader that holds the daemon back is no reason for a restart. A hung worker is. */
static void feed_watchdog(monitor *self, int64_t now_ns) {
    if (!self->watchdog_ns || self->current.worker_hangs ||
        now_ns - self->fed_ns < self->watchdog_ns / FEEDS_PER_WATCHDOG)
        return;
    self->fed_ns = now_ns;
    sd_notify(false, "WATCHDOG=1");
}

static void notify_status(const report *now, frame_counts frames) {
    if (*now->problem) {
        /* A line break would start another variable. */
        sd_notifyf(false, "STATUS=%.*s", (int)strcspn(now->problem, "\r\n"), now->problem);
        return;
    }
    sd_notifyf(false, "STATUS=%s on %s: %.0f frames/s; %ju answered, %ju rejected, %ju dropped",
               now->state, engine_backend_name(now->solver), now->frames_per_second,
               (uintmax_t)frames.answered, (uintmax_t)frames.rejected, (uintmax_t)frames.dropped);
}

static void publish_status(monitor *self, int64_t now_ns) {
    frame_counts frames = tally_frames(self->counts);
    uint64_t answers = frames.answered + frames.rejected;
    self->current.frames_per_second = (double)(answers - self->answers_published) * NS_PER_S /
                                      (double)(now_ns - self->published_ns);
    self->answers_published = answers;
    self->published_ns = now_ns;
    if (++self->publications % LATENCY_WINDOW_S == 0)
        tally_age(self->counts);

    char *status = report_status(&self->current);
    if (status)
        outputs_publish(self->sinks, "status/", status);
    free(status);
    notify_status(&self->current, frames);
}

int monitor_update(monitor *self, const setup *running, const char *state) {
    int64_t now_ns = monotonic_ns();
    self->current.config = running->config;
    self->current.solver = running->solver;
    self->current.state = state;
    self->current.uptime_s = (double)(now_ns - self->started_ns) / NS_PER_S;
    diagnose(self);
    count_peers(self);
    net_turn_senders_away(self->network, memory_update(&self->memory, self->counts));
    feed_watchdog(self, now_ns);
    if (now_ns - self->published_ns >= NS_PER_S)
        publish_status(self, now_ns);
    int64_t status_due_ms = (self->published_ns + NS_PER_S - now_ns) / NS_PER_MS + 1;
    return status_due_ms < TICK_MS ? (int)status_due_ms : TICK_MS;
}
