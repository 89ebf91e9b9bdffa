/* What the daemon says about itself: status for people and programs, metrics for Prometheus. */
#ifndef DAEMON_REPORT_H
#define DAEMON_REPORT_H

#include "config/config.h"
#include "daemon/tally.h"
#include "engine/engine.h"

/* Trouble with peers, whose cost in frames or answers cannot be known. */
typedef struct {
    const char *name, *help;
    uint64_t count;
} peer_counter;

enum { PEER_COUNTERS = 4 };

/* The daemon at one moment. */
typedef struct {
    const doa_config *config;
    engine *solver;
    const tally *counts;
    const char *state; /* "serving", "reloading" or "stopping" */
    double uptime_s;
    double frames_per_second;
    uint64_t reloads, failed_reloads;
    peer_counter peers[PEER_COUNTERS];
    const char *held_back_by; /* an output's endpoint, or NULL */
    bool worker_hangs;
    char problem[256]; /* a sentence; empty while the daemon is healthy */
} report;

/* Each returns text for the caller to free, or NULL where memory ran out. */
char *report_status(const report *self);
char *report_metrics(const report *self);

#endif
