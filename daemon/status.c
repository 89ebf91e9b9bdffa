#include "daemon/report.h"

#include <cjson/cJSON.h>
#include <math.h>

/* Stands for a channel with no power at all, since JSON has no infinity. */
static const double SILENCE_DB = -300;

static double rounded(double value, double steps_per_unit) {
    return round(value * steps_per_unit) / steps_per_unit;
}

/* Leaves out what cannot be estimated. */
static bool add_number(cJSON *object, const char *key, double value) {
    return !isfinite(value) || cJSON_AddNumberToObject(object, key, value);
}

static bool add_text(cJSON *object, const char *key, const char *text) {
    return !text || !*text || cJSON_AddStringToObject(object, key, text);
}

static bool append_number(cJSON *list, double value) {
    return list && cJSON_AddItemToArray(list, cJSON_CreateNumber(value));
}

static bool add_channels(cJSON *array, const array_health *health) {
    cJSON *powers = cJSON_AddArrayToObject(array, "power_db");
    cJSON *dead = cJSON_AddArrayToObject(array, "dead_channels");
    for (uint32_t i = 0; i < health->elements; i++) {
        double power_db = isfinite(health->power_db[i]) ? health->power_db[i] : SILENCE_DB;
        if (!append_number(powers, rounded(power_db, 10)) ||
            (health->dead[i] && !append_number(dead, i)))
            return false;
    }
    return dead != NULL;
}

static bool add_array(cJSON *arrays, const report *self, size_t index) {
    const config_array *settings = &self->config->arrays[index];
    array_health health;
    engine_health(self->solver, index, &health);
    cJSON *array = arrays ? cJSON_CreateObject() : NULL;
    if (!cJSON_AddItemToArray(arrays, array) || !add_text(array, "name", settings->name) ||
        !add_number(array, "id", settings->id) ||
        !add_number(array, "answers", (double)health.answers))
        return false;
    return health.answers == 0 ||
           (add_number(array, "peak_db", rounded(health.peak_db, 10)) &&
            add_number(array, "clipped_share", rounded(health.clipped_share, 1e6)) &&
            add_channels(array, &health));
}

static bool add_arrays(cJSON *status, const report *self) {
    cJSON *arrays = cJSON_AddArrayToObject(status, "arrays");
    for (size_t i = 0; i < self->config->array_count; i++)
        if (!add_array(arrays, self, i))
            return false;
    return true;
}

static bool add_state(cJSON *status, const report *self) {
    return add_text(status, "version", DOAD_VERSION) &&
           add_text(status, "backend", engine_backend_name(self->solver)) &&
           add_text(status, "gpu_problem",
                    engine_misses_gpu(self->solver) ? engine_backend_reason(self->solver) : NULL) &&
           add_text(status, "state", self->state) &&
           cJSON_AddBoolToObject(status, "healthy", !*self->problem) &&
           add_text(status, "problem", self->problem) &&
           add_text(status, "held_back_by", self->held_back_by) &&
           add_number(status, "uptime_s", rounded(self->uptime_s, 10)) &&
           add_number(status, "reloads", (double)self->reloads) &&
           add_number(status, "failed_reloads", (double)self->failed_reloads);
}

static bool add_frames(cJSON *status, const report *self) {
    frame_counts frames = tally_frames(self->counts);
    return add_number(status, "frames_received", (double)frames.received) &&
           add_number(status, "frames_answered", (double)frames.answered) &&
           add_number(status, "frames_rejected", (double)frames.rejected) &&
           add_number(status, "frames_dropped", (double)frames.dropped) &&
           add_number(status, "frames_in_flight", (double)frames.in_flight) &&
           add_number(status, "frames_per_second", rounded(self->frames_per_second, 10));
}

static bool add_peers(cJSON *status, const report *self) {
    bool added = true;
    for (size_t i = 0; added && i < PEER_COUNTERS; i++) {
        added = add_number(status, self->peers[i].name, (double)self->peers[i].count);
    }
    return added;
}

static bool add_latency(cJSON *status, const tally *counts) {
    cJSON *latency = cJSON_AddObjectToObject(status, "latency_us");
    return latency && add_number(latency, "p50", tally_latency_us(counts, 0.5)) &&
           add_number(latency, "p90", tally_latency_us(counts, 0.9)) &&
           add_number(latency, "p99", tally_latency_us(counts, 0.99)) &&
           add_number(latency, "max", tally_latency_us(counts, 1));
}

char *report_status(const report *self) {
    cJSON *status = cJSON_CreateObject();
    bool whole = status && add_state(status, self) && add_frames(status, self) &&
                 add_peers(status, self) && add_latency(status, self->counts) &&
                 add_arrays(status, self);
    char *text = whole ? cJSON_PrintUnformatted(status) : NULL;
    cJSON_Delete(status);
    return text;
}
