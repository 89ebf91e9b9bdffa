/* Watches the running daemon, and tells subscribers, systemd and the log how it is doing. */
#ifndef DAEMON_MONITOR_H
#define DAEMON_MONITOR_H

#include "daemon/memory.h"
#include "daemon/outputs.h"
#include "daemon/report.h"
#include "daemon/setup.h"

typedef struct {
    report current; /* the caller counts the reloads in it */
    tally *counts;
    outputs *sinks;
    net *network;
    memory_watch memory;
    int64_t started_ns;
    int64_t watchdog_ns; /* 0 where systemd keeps none */
    int64_t fed_ns, published_ns;
    uint64_t publications, answers_published;
} monitor;

void monitor_init(monitor *self, tally *counts, outputs *sinks, net *network);
/* Refreshes `current` and does what is due. Returns the time until the next call is, in ms. */
int monitor_update(monitor *self, const setup *running, const char *state);

#endif
