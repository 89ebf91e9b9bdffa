#include "daemon/views.h"

#include "core/clock.h"
#include "daemon/thin.h"
#include "daemon/units.h"
#include "proto/json.h"
#include "proto/text.h"

#include <pthread.h>
#include <stdlib.h>

/* The page asks ten times a second, and each request should find something new. */
enum { SPECTRUM_INTERVAL_MS = 80, RESULT_INTERVAL_MS = 40, LAPSE_MS = 2000 };
enum { LEVEL_MAX_BYTES = sizeof "-999.9,", LEVEL_LIMIT_DB = 999, FRAMING_BYTES = 1024 };
enum { HERTZ_MAX_BYTES = 32 };

typedef struct {
    int64_t looked_ns, noted_ns;
    size_t result_bytes; /* 0 before the first */
    char result[ANSWER_JSON_MAX_BYTES];
    uint64_t spectrum_index;
    doa_spectrum spectrum; /* with no values before the first */
    double spectrum_heading_deg;
    float values_db[THIN_POINTS];
    band_map by_frequency; /* if the spectrum points to one */
} view;

struct views {
    pthread_mutex_t lock;
    view *list[MAX_ARRAYS];        /* only the main thread changes the pointers */
    view copy;                     /* is printed, so that no worker waits for the printing */
    float thinned_db[THIN_POINTS]; /* likewise */
};

views *views_create(doa_error *error) {
    views *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

static void replace_view(views *self, size_t array_index, view *next) {
    pthread_mutex_lock(&self->lock);
    free(self->list[array_index]);
    self->list[array_index] = next;
    pthread_mutex_unlock(&self->lock);
}

void views_clear(views *self) {
    for (size_t i = 0; i < MAX_ARRAYS; i++)
        replace_view(self, i, NULL);
}

void views_destroy(views *self) {
    if (!self)
        return;
    views_clear(self);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void views_note_result(views *self, size_t array_index, const doa_answer *answer) {
    int64_t now_ns = monotonic_ns();
    pthread_mutex_lock(&self->lock);
    view *shown = self->list[array_index];
    if (shown && now_ns - shown->noted_ns >= RESULT_INTERVAL_MS * NS_PER_MS) {
        shown->result_bytes = answer_write_json(answer, shown->result);
        shown->noted_ns = now_ns;
    }
    pthread_mutex_unlock(&self->lock);
}

void views_note_spectrum(views *self, size_t array_index, const doa_answer *answer) {
    doa_spectrum thin = thin_spectrum(answer->result.spectrum, self->thinned_db);
    pthread_mutex_lock(&self->lock);
    view *shown = self->list[array_index];
    if (shown) {
        shown->spectrum = thin;
        shown->spectrum.values_db =
            memcpy(shown->values_db, thin.values_db,
                   sizeof(float) * thin.azimuth.count * thin.elevation.count);
        shown->spectrum_index = answer->index;
        shown->spectrum_heading_deg = answer->heading_deg;
        if (thin.by_frequency != NULL) {
            shown->by_frequency = *thin.by_frequency;
        }
    }
    pthread_mutex_unlock(&self->lock);
}

static char *put_levels(char *out, const float *values_db, size_t points) {
    out = put(out, "\"values_db\":[");
    for (size_t i = 0; i < points; i++) {
        out = comma(put_rounded(out, fabsf(values_db[i]) < LEVEL_LIMIT_DB ? values_db[i] : 0, 1));
    }
    return put(out - 1, "]}");
}

static char *put_band_map(char *out, const band_map *map) {
    out = put(out, "\"by_frequency\":{");
    out += spectrum_write_axis("axis", map->angle, out);
    out = put(out, "\"frequencies_hz\":[");
    for (size_t row = 0; row < map->rows; row++) {
        out = comma(put_measured_hertz(out, map->frequencies_hz[row]));
    }
    return comma(put_levels(put(out - 1, "],"), map->values_db, map->rows * map->angle.count));
}

static char *put_spectrum(char *out, const view *shown, size_t points) {
    out = comma(decimal_unsigned(put(out, ",\"spectrum\":{\"index\":"), shown->spectrum_index));
    out += spectrum_write_axes(&shown->spectrum, out);
    if (is_known(shown->spectrum_heading_deg)) {
        out = comma(put_bearing(put(out, "\"heading_deg\":"), shown->spectrum_heading_deg));
    }
    if (shown->spectrum.by_frequency != NULL) {
        out = put_band_map(out, &shown->by_frequency);
    }
    return put_levels(out, shown->values_db, points);
}

static char *print_view(const view *shown, const config_array *array) {
    size_t points = (size_t)shown->spectrum.azimuth.count * shown->spectrum.elevation.count;
    size_t map_bytes = shown->spectrum.by_frequency != NULL
                           ? BAND_MAP_ROWS * (HERTZ_MAX_BYTES + BAND_MAP_COLUMNS * LEVEL_MAX_BYTES)
                           : 0;
    char *text = malloc(FRAMING_BYTES + shown->result_bytes + points * LEVEL_MAX_BYTES + map_bytes);
    if (!text)
        return NULL;
    char *out = put(put(put(text, "{\"array\":\""), array->name), "\"");
    if (shown->result_bytes > 0)
        out = mempcpy(put(out, ",\"result\":"), shown->result, shown->result_bytes);
    if (points > 0)
        out = put_spectrum(out, shown, points);
    *put(out, "}") = '\0';
    return text;
}

char *views_look(views *self, size_t array_index, const config_array *array, uint64_t has) {
    if (!self->list[array_index])
        replace_view(self, array_index, calloc(1, sizeof(view)));
    view *shown = self->list[array_index];
    if (!shown)
        return NULL;
    pthread_mutex_lock(&self->lock);
    shown->looked_ns = monotonic_ns();
    self->copy = *shown;
    pthread_mutex_unlock(&self->lock);
    if (self->copy.spectrum_index == has)
        self->copy.spectrum = (doa_spectrum){0};
    return print_view(&self->copy, array);
}

int64_t views_interval_ns(views *self, size_t array_index) {
    const view *shown = self->list[array_index];
    if (shown && monotonic_ns() - shown->looked_ns > LAPSE_MS * NS_PER_MS)
        replace_view(self, array_index, NULL);
    return self->list[array_index] ? SPECTRUM_INTERVAL_MS * NS_PER_MS : NEVER;
}
