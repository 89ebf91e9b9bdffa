#include "engine/arrays.h"

#include <stdlib.h>
#include <string.h>

static int compare_with_id(const void *id, const void *array) {
    uint32_t first = *(const uint32_t *)id;
    uint32_t second = (*(array_state *const *)array)->id;
    return (first > second) - (first < second);
}

static int compare_ids(const void *a, const void *b) {
    return compare_with_id(&(*(array_state *const *)a)->id, b);
}

static bool fill_state(array_state *state, const engine_array *array,
                       _Atomic uint64_t *last_track_id) {
    const array_settings *settings = array->settings;
    state->id = array->id;
    state->name = array->name;
    state->plan = plan_create(settings);
    state->health = health_create(settings->elements);
    state->spectrum_interval_ns = NO_SPECTRA;
    return state->plan && state->health &&
           situation_fill(&state->whereabouts, state->plan, last_track_id);
}

bool arrays_fill(array_table *self, const engine_array *arrays, size_t count) {
    self->arrays = calloc(count, sizeof(array_state));
    self->by_id = calloc(count, sizeof(array_state *));
    self->models = calloc(count, sizeof(array_model *));
    if (!self->arrays || !self->by_id || !self->models) {
        return false;
    }
    self->count = count;
    for (size_t i = 0; i < count; i++) {
        if (!fill_state(&self->arrays[i], &arrays[i], &self->last_track_id)) {
            return false;
        }
        self->by_id[i] = &self->arrays[i];
        self->models[i] = &self->arrays[i].plan->model;
    }
    qsort(self->by_id, count, sizeof(array_state *), compare_ids);
    return true;
}

void arrays_release(array_table *self) {
    for (size_t i = 0; i < self->count; i++) {
        plan_destroy(self->arrays[i].plan);
        health_destroy(self->arrays[i].health);
        situation_release(&self->arrays[i].whereabouts);
        sketch_destroy(self->arrays[i].sketch);
        free(self->arrays[i].average.matrices.data);
    }
    free(self->arrays);
    free(self->by_id);
    free(self->models);
}

array_state *arrays_find(const array_table *self, uint32_t id) {
    array_state **found =
        bsearch(&id, self->by_id, self->count, sizeof(array_state *), compare_with_id);
    return found != NULL ? *found : NULL;
}

static bool same_list(const void *a, const void *b, size_t bytes) {
    return a == NULL || b == NULL ? a == b : memcmp(a, b, bytes) == 0;
}

static bool same_bands(const band_list *a, const band_list *b) {
    return a->count == b->count &&
           same_list(a->edges_hz, b->edges_hz, sizeof *a->edges_hz * a->count);
}

/* Whether the same frame gives both arrays the same covariance. */
static bool same_elements(const array_settings *a, const array_settings *b) {
    size_t count = a->elements;
    return a->elements == b->elements && a->remove_dc == b->remove_dc &&
           a->conjugate == b->conjugate && a->wideband == b->wideband &&
           a->fft_size == b->fft_size &&
           same_list(a->positions_m, b->positions_m, sizeof *a->positions_m * count) &&
           same_list(a->channels, b->channels, sizeof *a->channels * count) &&
           same_list(a->gain_db, b->gain_db, sizeof *a->gain_db * count) &&
           same_list(a->phase_deg, b->phase_deg, sizeof *a->phase_deg * count) &&
           same_list(a->delay_s, b->delay_s, sizeof *a->delay_s * count) &&
           same_list(a->coupling, b->coupling, sizeof *a->coupling * count * count) &&
           a->calibration_hz == b->calibration_hz && a->receivers == b->receivers;
}

void arrays_inherit(array_table *self, const array_table *previous) {
    self->last_track_id = previous->last_track_id;
    for (size_t i = 0; i < self->count; i++) {
        array_state *state = &self->arrays[i];
        const array_state *old = arrays_find(previous, state->id);
        if (old == NULL) {
            continue;
        }
        state->answers = old->answers;
        situation_inherit(&state->whereabouts, &old->whereabouts);
        const array_settings *settings = state->plan->settings;
        if (!same_elements(settings, old->plan->settings)) {
            continue;
        }
        health_copy(state->health, old->health);
        if (array_averages(state) &&
            same_bands(&settings->band_hz, &old->plan->settings->band_hz) &&
            same_bands(&settings->offset_hz, &old->plan->settings->offset_hz)) {
            average_copy(&state->average, &old->average);
        }
    }
}
