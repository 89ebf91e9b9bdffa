#include "engine/estimator.h"

#include "core/buffer.h"
#include "dsp/staging.h"

#include <stdatomic.h>

enum { NO_FRAME = -1 };

typedef struct {
    array_state *array; /* NULL once it has an error */
    int next;           /* the array's next frame */
    bool leads;         /* it is the array's first */
    search_grid grid;
    size_t first_source, first_alias;
} frame_entry;

struct estimator {
    const backend_ops *ops;
    backend *backend;
    const array_table *arrays;

    doa_answer *answers;
    int count;
    frame_entry *entries; /* one for each answer */
    int *last_of_array;   /* NO_FRAME between calls */

    frame_batch batch;
    int *staged; /* the answer behind each of the batch's frames */
    health_sample health;
    double powers[MAX_ELEMENTS];

    /* The results of all batches, since a back end keeps only its last. */
    work_buffer sources, aliases;
    size_t source_count, alias_count;
};

estimator *estimator_create(const backend_ops *ops, const backend_settings *settings,
                            const array_table *arrays, doa_error *error) {
    estimator *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    self->ops = ops;
    self->arrays = arrays;
    self->entries = calloc(ops->batch_frames, sizeof *self->entries);
    self->staged = calloc(ops->batch_frames, sizeof *self->staged);
    self->last_of_array = calloc(arrays->count, sizeof *self->last_of_array);
    if (!self->entries || !self->staged || !self->last_of_array) {
        error_no_memory(error);
    } else if ((self->backend = ops->create(settings, error)) != NULL) {
        memset(self->last_of_array, NO_FRAME, sizeof(int) * arrays->count);
        return self;
    }
    estimator_destroy(self);
    return NULL;
}

void estimator_destroy(estimator *self) {
    if (self == NULL) {
        return;
    }
    self->ops->destroy(self->backend);
    free(self->entries);
    free(self->staged);
    free(self->last_of_array);
    free(self->sources.data);
    free(self->aliases.data);
    free(self);
}

backend *estimator_backend(const estimator *self) {
    return self->backend;
}

static array_state *admit_one(const estimator *self, doa_answer *answer, search_grid *grid) {
    array_state *array =
        answer->has_header ? arrays_find(self->arrays, answer->frame.array_id) : NULL;
    answer->array_name = array != NULL ? array->name : NULL;
    if (answer->error.code != ERROR_NONE) {
        return NULL;
    }
    if (array == NULL) {
        error_set(&answer->error, ERROR_UNKNOWN_ARRAY, "no array in the config has the id %u",
                  answer->frame.array_id);
        return NULL;
    }
    answer->heading_deg = array->plan->settings->heading_deg;
    return staging_admit(array->plan, &answer->frame, &answer->frequency_hz, grid, &answer->error)
               ? array
               : NULL;
}

bool estimator_admit(estimator *self, doa_answer *answers, size_t count) {
    bool averaged = false;
    self->answers = answers;
    self->count = (int)count;
    for (int i = 0; i < self->count; i++) {
        frame_entry *entry = &self->entries[i];
        entry->array = admit_one(self, &answers[i], &entry->grid);
        entry->next = NO_FRAME;
        entry->leads = false;
        if (entry->array != NULL) {
            int *last = &self->last_of_array[entry->array - self->arrays->arrays];
            entry->leads = *last == NO_FRAME;
            self->entries[entry->leads ? i : *last].next = entry->leads ? NO_FRAME : i;
            *last = i;
            averaged |= entry->array->average != NULL;
        }
    }
    for (int i = 0; i < self->count; i++) {
        if (self->entries[i].leads) {
            self->last_of_array[self->entries[i].array - self->arrays->arrays] = NO_FRAME;
        }
    }
    return averaged;
}

/* Sizes a batch for as many of an array's frames as fit, and returns the frame after them. */
static int shape_batch(estimator *self, int first) {
    const array_state *array = self->entries[first].array;
    size_t elements = array->plan->settings->elements;
    frame_batch *batch = &self->batch;
    *batch = (frame_batch){
        .array_index = array - self->arrays->arrays,
        .kind = self->answers[first].frame.kind,
        .running = array->average != NULL ? array->average->matrix : NULL,
    };
    bool covariances = batch->kind == FRAME_COVARIANCE;
    size_t columns = 0;
    int end = first;
    while (end != NO_FRAME && self->answers[end].frame.kind == batch->kind) {
        size_t length = covariances ? elements : self->answers[end].frame.snapshots;
        int cells = max_int(batch->most_cells, grid_cells(&self->entries[end].grid));
        size_t sample_bytes = sizeof(complex32) * elements * (columns + length);
        size_t working_bytes =
            sizeof(complex32) * (batch->frame_count + 1) * (3 * elements * elements + cells);
        if (end != first &&
            (sample_bytes > self->ops->batch_bytes || working_bytes > self->ops->working_bytes)) {
            break;
        }
        columns += length;
        batch->most_cells = cells;
        batch->frame_count++;
        end = self->entries[end].next;
    }
    batch->segment_length =
        covariances ? (int)elements
                    : segment_length_for((columns - 1) / max_int(batch->frame_count, 1) + 1);
    for (int i = first; i != end; i = self->entries[i].next) {
        batch->segment_count += segments_of(&self->answers[i].frame, batch->segment_length);
    }
    return end;
}

static bool stage_batch(estimator *self, int first, int end, doa_error *error) {
    array_state *array = self->entries[first].array;
    uint32_t elements = array->plan->settings->elements;
    frame_batch *batch = &self->batch;
    if (!self->ops->reserve(self->backend, batch, error)) {
        return false;
    }
    batch->frame_count = batch->segment_count = 0;
    health_sample_clear(&self->health, elements);
    for (int i = first; i != end; i = self->entries[i].next) {
        doa_answer *answer = &self->answers[i];
        unpacked_frame unpacked = {.powers = self->powers};
        self->staged[batch->frame_count] = i;
        if (staging_add(batch, array->plan, array->average, &answer->frame, answer->frequency_hz,
                        &self->entries[i].grid, &unpacked, &answer->error)) {
            health_sample_add(&self->health, elements, &unpacked);
        }
        if (!self->ops->send(self->backend, batch, error)) {
            return false;
        }
    }
    return true;
}

static bool keep_result(estimator *self, int index, batch_findings found) {
    size_t sources = found.summaries->source_count;
    const doa_source *last = found.sources + sources - (sources > 0);
    size_t aliases = sources > 0 ? last->first_alias + last->alias_count : 0;
    if (!work_reserve(&self->sources, sizeof(doa_source) * (self->source_count + sources)) ||
        !work_reserve(&self->aliases, sizeof(doa_direction) * (self->alias_count + aliases))) {
        return false;
    }
    memcpy((doa_source *)self->sources.data + self->source_count, found.sources,
           sizeof(doa_source) * sources);
    memcpy((doa_direction *)self->aliases.data + self->alias_count, found.aliases,
           sizeof(doa_direction) * aliases);
    self->answers[index].result =
        (doa_result){found.summaries->noise_db, (uint32_t)sources, NULL, NULL, NULL};
    self->entries[index].first_source = self->source_count;
    self->entries[index].first_alias = self->alias_count;
    self->source_count += sources;
    self->alias_count += aliases;
    self->health.peaks += sources > 0;
    self->health.peak_db += sources > 0 ? found.sources->peak_db : 0;
    return true;
}

static bool run_batch(estimator *self, array_state *array, doa_error *error) {
    batch_findings findings;
    if (self->batch.frame_count == 0) {
        return true;
    }
    if (!self->ops->run(self->backend, &self->batch, &findings, error)) {
        return false;
    }
    for (int i = 0; i < self->batch.frame_count; i++) {
        if (!keep_result(self, self->staged[i],
                         findings_of_frame(findings, &array->plan->model, i))) {
            return error_no_memory(error);
        }
    }
    health_add(array->health, &self->health);
    return true;
}

/* After a fault, the frames that are left get its message. */
static void execute_array(estimator *self, int first, doa_error *fault) {
    for (int end; first != NO_FRAME; first = end) {
        end = shape_batch(self, first);
        doa_error error;
        if (fault->code == ERROR_NONE && stage_batch(self, first, end, &error) &&
            run_batch(self, self->entries[first].array, &error)) {
            continue;
        }
        if (fault->code == ERROR_NONE && error.code != ERROR_NO_MEMORY) {
            *fault = error;
        }
        for (int i = first; i != end; i = self->entries[i].next) {
            self->answers[i].error = fault->code != ERROR_NONE ? *fault : error;
        }
    }
}

bool estimator_execute(estimator *self, doa_error *fault) {
    self->source_count = self->alias_count = 0;
    for (int i = 0; i < self->count; i++) {
        if (self->entries[i].leads) {
            execute_array(self, i, fault);
        }
    }
    for (int i = 0; i < self->count; i++) {
        doa_answer *answer = &self->answers[i];
        if (answer->error.code == ERROR_NONE) {
            answer->result.sources =
                (doa_source *)self->sources.data + self->entries[i].first_source;
            answer->result.aliases =
                (doa_direction *)self->aliases.data + self->entries[i].first_alias;
        }
    }
    return fault->code == ERROR_NONE;
}

void estimator_number(const estimator *self) {
    for (int i = 0; i < self->count; i++) {
        if (self->answers[i].error.code == ERROR_NONE) {
            /* Only the worker whose turn it is writes, so no locked instruction is needed. */
            _Atomic uint64_t *answers = &self->entries[i].array->answers;
            self->answers[i].index = atomic_load_explicit(answers, memory_order_relaxed);
            atomic_store_explicit(answers, self->answers[i].index + 1, memory_order_relaxed);
        }
    }
}

const frame_batch *estimator_stage(estimator *self, doa_error *error) {
    bool staged = self->answers[0].error.code == ERROR_NONE &&
                  stage_batch(self, 0, shape_batch(self, 0), error);
    if (self->answers[0].error.code != ERROR_NONE) {
        *error = self->answers[0].error;
        return NULL;
    }
    return staged ? &self->batch : NULL;
}
