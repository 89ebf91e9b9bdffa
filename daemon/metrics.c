/* Prometheus's text format. The only label that a user chooses is an array's name, whose letters
 * need no escaping. */
#include "daemon/report.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_BOUND_US = 16, LAST_BOUND_US = 1 << 24 };

static void describe(FILE *out, const char *name, const char *type, const char *help) {
    fprintf(out, "# HELP doad_%s %s\n# TYPE doad_%s %s\n", name, help, name, type);
}

static void write_one(FILE *out, const char *name, const char *type, const char *help,
                      double value) {
    describe(out, name, type, help);
    fprintf(out, "doad_%s %.16g\n", name, value);
}

static void write_count(FILE *out, const char *name, const char *help, uint64_t count) {
    write_one(out, name, "counter", help, (double)count);
}

static void write_state(FILE *out, const report *self) {
    describe(out, "info", "gauge", "The version and the back end.");
    fprintf(out, "doad_info{version=\"%s\",backend=\"%s\"} 1\n", DOAD_VERSION,
            engine_backend_name(self->solver));
    write_one(out, "uptime_seconds", "gauge", "Time since the start.", self->uptime_s);
    write_one(out, "healthy", "gauge", "1 while /healthz answers 200.", !*self->problem);
    write_one(out, "gpu_unused", "gauge", "1 where a GPU is present and cannot be used.",
              engine_misses_gpu(self->solver));
    write_one(out, "held_back_seconds_total", "counter", "Time spent waiting for push readers.",
              (double)self->counts->held_back_ns * 1e-9);
    write_count(out, "reloads_total", "Configs that a reload took on.", self->reloads);
    write_count(out, "failed_reloads_total", "Configs that a reload refused.",
                self->failed_reloads);
}

static void write_frames(FILE *out, frame_counts frames) {
    write_count(out, "frames_received_total", "Frames taken in.", frames.received);
    write_count(out, "frames_answered_total", "Frames that got a result.", frames.answered);
    write_count(out, "frames_rejected_total", "Frames that got an error.", frames.rejected);
    write_count(out, "frames_dropped_total", "Frames that got no answer.", frames.dropped);
    write_one(out, "frames_in_flight", "gauge", "Frames taken in and not yet answered.",
              (double)frames.in_flight);
}

static void write_peers(FILE *out, const report *self) {
    for (const peer_counter *peer = self->peers; peer < self->peers + PEER_COUNTERS; peer++) {
        char name[64];
        snprintf(name, sizeof name, "%s_total", peer->name);
        write_count(out, name, peer->help, peer->count);
    }
}

static void write_latency(FILE *out, const tally *counts) {
    describe(out, "latency_seconds", "histogram", "From a frame's arrival until its answer left.");
    for (uint64_t bound_us = FIRST_BOUND_US; bound_us <= LAST_BOUND_US; bound_us *= 2)
        fprintf(out, "doad_latency_seconds_bucket{le=\"%.6f\"} %ju\n", (double)bound_us * 1e-6,
                (uintmax_t)tally_faster_than(counts, bound_us));
    uintmax_t all = tally_faster_than(counts, UINT64_MAX);
    fprintf(out, "doad_latency_seconds_bucket{le=\"+Inf\"} %ju\n", all);
    fprintf(out, "doad_latency_seconds_sum %.6f\n", (double)counts->latency_sum_us * 1e-6);
    fprintf(out, "doad_latency_seconds_count %ju\n", all);
}

static double answers(const array_health *health) {
    return (double)health->answers;
}

static double dead_channels(const array_health *health) {
    uint32_t dead = 0;
    for (uint32_t i = 0; i < health->elements; i++)
        dead += health->dead[i];
    return dead;
}

static double clipped_share(const array_health *health) {
    return health->clipped_share;
}

static double peak_db(const array_health *health) {
    return health->peak_db;
}

static const struct {
    const char *name, *type, *help;
    double (*value)(const array_health *health);
} ARRAY_METRICS[] = {
    {"array_answers_total", "counter", "Results for this array.", answers},
    {"array_dead_channels", "gauge", "Elements that carry no signal.", dead_channels},
    {"array_clipped_ratio", "gauge", "Integer samples at full scale.", clipped_share},
    {"array_peak_decibels", "gauge", "The strongest source's typical peak_db.", peak_db},
};

static void write_arrays(FILE *out, const report *self) {
    for (size_t m = 0; m < sizeof ARRAY_METRICS / sizeof *ARRAY_METRICS; m++) {
        describe(out, ARRAY_METRICS[m].name, ARRAY_METRICS[m].type, ARRAY_METRICS[m].help);
        for (size_t i = 0; i < self->config->array_count; i++) {
            array_health health;
            engine_health(self->solver, i, &health);
            double value = ARRAY_METRICS[m].value(&health);
            if (isfinite(value))
                fprintf(out, "doad_%s{array=\"%s\"} %.16g\n", ARRAY_METRICS[m].name,
                        self->config->arrays[i].name, value);
        }
    }
}

char *report_metrics(const report *self) {
    char *text = NULL;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return NULL;
    write_state(out, self);
    write_frames(out, tally_frames(self->counts));
    write_peers(out, self);
    write_latency(out, self->counts);
    write_arrays(out, self);
    bool whole = !ferror(out);
    if (fclose(out) == 0 && whole)
        return text;
    free(text);
    return NULL;
}
