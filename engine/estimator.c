#include "engine/estimator.h"

#include "core/clock.h"
#include "dsp/covariance/staging.h"
#include "engine/results.h"

#include <stdatomic.h>

enum { NO_FRAME = -1 };
/* The host unpacks fewer bytes than this sooner than two more copies and kernels start. */
enum { LEAST_RAW_BYTES = 128 << 10 };

typedef struct {
    array_state *array; /* NULL once it has an error */
    int next;           /* the array's next frame */
    bool leads;         /* it is the array's first */
    bool sketched;      /* its array's sketch is of this frame */
    admission admitted;
    result_place place;
} frame_entry;

struct estimator {
    const backend_ops *ops;
    backend *backend;
    const array_table *arrays;
    work_sharing sharing;

    doa_answer *answers;
    int count;
    frame_entry *entries; /* one for each answer */
    int *last_of_array;   /* NO_FRAME between calls */

    frame_batch batch;
    int *staged; /* the answer behind each of the batch's frames */
    work_buffer raw_frames;
    health_sample health;
    double powers[MAX_ELEMENTS];

    result_store results;
    arena additions; /* to the results */
    stored_answer scratch;
    int sketches;
    _Atomic int64_t busy_since_ns;
};

estimator *estimator_create(const backend_ops *ops, const backend_settings *settings,
                            const array_table *arrays, work_sharing sharing, doa_error *error) {
    estimator *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    self->ops = ops;
    self->arrays = arrays;
    self->sharing = sharing;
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
    free(self->raw_frames.data);
    free(self->last_of_array);
    results_release(&self->results);
    arena_release(&self->additions);
    free(self);
}

backend *estimator_backend(const estimator *self) {
    return self->backend;
}

static array_state *admit_one(const estimator *self, doa_answer *answer, admission *admitted) {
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
    if (answer->frame.has_extension && !frame_check_extension(&answer->frame, &answer->error)) {
        return NULL;
    }
    if (answer->frame.kind == FRAME_POSE) {
        error_set(&answer->error, ERROR_BAD_HEADER, "a pose has no samples to estimate from");
        return NULL;
    }
    double heading_deg = frame_stated(&answer->frame).pose.heading_deg;
    answer->heading_deg = isnan(heading_deg) && !answer->frame.heading_is_stale
                              ? array->plan->settings->heading_deg
                              : heading_deg;
    if (!staging_admit(array->plan, &answer->frame, admitted, &answer->error)) {
        return NULL;
    }
    if (admitted->time_ns == 0) {
        admitted->time_ns = answer->arrival_ns;
    }
    answer->frequency_hz = admitted->frequency_hz;
    return array;
}

bool estimator_admit(estimator *self, doa_answer *answers, size_t count) {
    bool averaged = false;
    self->answers = answers;
    self->count = (int)count;
    for (int i = 0; i < self->count; i++) {
        frame_entry *entry = &self->entries[i];
        entry->array = admit_one(self, &answers[i], &entry->admitted);
        entry->next = NO_FRAME;
        entry->leads = entry->sketched = false;
        if (entry->array != NULL) {
            int *last = &self->last_of_array[entry->array - self->arrays->arrays];
            entry->leads = *last == NO_FRAME;
            self->entries[entry->leads ? i : *last].next = entry->leads ? NO_FRAME : i;
            *last = i;
            averaged |= array_averages(entry->array);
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
    };
    if (self->entries[first].admitted.band.fft_size > 0) {
        staging_shape_alone(batch, array->plan, &self->answers[first].frame,
                            &self->entries[first].admitted);
        return self->entries[first].next;
    }
    bool covariances = batch->kind == FRAME_COVARIANCE;
    size_t columns = 0;
    int end = first;
    while (end != NO_FRAME && self->answers[end].frame.kind == batch->kind) {
        size_t length = covariances ? elements : self->answers[end].frame.snapshots;
        int cells = max_int(batch->most_cells, grid_cells(&self->entries[end].admitted.grid));
        size_t sample_bytes = sizeof(complex32) * elements * (columns + length);
        size_t working_bytes =
            (batch->frame_count + 1) * staging_working_bytes(&array->plan->model, cells);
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
    running_average *average = array_averages(array) ? &array->average : NULL;
    if (average != NULL) {
        if (!work_reserve(&average->matrices, average_bytes(elements, batch_bins(batch)))) {
            return error_no_memory(error);
        }
        batch->running = average->matrices.data;
    }
    if (!self->ops->reserve(self->backend, batch, error)) {
        return false;
    }
    batch->frame_count = batch->segment_count = 0;
    health_sample_clear(&self->health, elements);
    for (int i = first; i != end; i = self->entries[i].next) {
        doa_answer *answer = &self->answers[i];
        unpacked_frame unpacked = {.sharing = self->sharing,
                                   .for_device = self->ops->send != NULL,
                                   .powers = self->powers};
        self->staged[batch->frame_count] = i;
        if (staging_add(batch, array->plan, average, &answer->frame, &self->entries[i].admitted,
                        &unpacked, &answer->error)) {
            health_sample_add(&self->health, elements, &unpacked);
        }
        if (self->ops->send != NULL && !self->ops->send(self->backend, batch, error)) {
            return false;
        }
    }
    return true;
}

/* Of the workers that find a spectrum due, the first sketches it. A picture that there is no memory
 * for costs no frame its answer. */
static bool sketch_if_due(estimator *self, frame_entry *entry, doa_error *error) {
    array_state *array = entry->array;
    int64_t start_ns = monotonic_ns();
    int64_t due_ns = array->next_spectrum_ns;
    if (start_ns < due_ns ||
        !atomic_compare_exchange_strong(&array->next_spectrum_ns, &due_ns, INT64_MAX)) {
        return true;
    }
    array->sketch = array->sketch != NULL ? array->sketch : calloc(1, sizeof(sketch));
    backend_view view;
    bool inspected = self->ops->inspect(self->backend, &self->batch, &view, error);
    entry->sketched =
        inspected && array->sketch != NULL &&
        sketch_copy_view(array->sketch, &array->plan->model, &view, batch_bins(&self->batch));
    if (!entry->sketched) {
        array->next_spectrum_ns = due_ns;
        return inspected || error->code == ERROR_NO_MEMORY;
    }
    array->sketch->began_ns = start_ns;
    array->sketch->copying_ns = monotonic_ns() - start_ns;
    self->sketches++;
    return true;
}

/* For the back end's last answer. */
static bool add_spectrum(estimator *self, int last, doa_error *error) {
    const array_state *array = self->entries[last].array;
    int64_t interval_ns = array->spectrum_interval_ns;
    if (interval_ns != SPECTRA_IN_RESULTS) {
        return interval_ns == NO_SPECTRA || sketch_if_due(self, &self->entries[last], error);
    }
    backend_view view;
    return self->ops->inspect(self->backend, &self->batch, &view, error) &&
           (results_add_spectrum(&self->results, array->plan, &view, batch_bins(&self->batch),
                                 &self->answers[last].result) ||
            error_no_memory(error));
}

static bool keep_findings(estimator *self, array_state *array, batch_findings findings,
                          bool is_last, doa_error *error) {
    int answers = batch_answers(&self->batch);
    for (int i = 0; i < answers; i++) {
        batch_findings found = findings_of_frame(findings, &array->plan->model, i);
        doa_result *result = &self->answers[self->staged[i]].result;
        if (!results_keep(&self->results, found, result, &self->entries[self->staged[i]].place)) {
            return error_no_memory(error);
        }
        self->health.peaks += result->source_count > 0;
        self->health.peak_db += result->source_count > 0 ? found.sources->peak_db : 0;
    }
    health_add(array->health, &self->health);
    return !is_last || add_spectrum(self, self->staged[answers - 1], error);
}

/* Integers cross the bus in fewer bytes as they are, and pinned samples need no copy on the host.
 */
static bool goes_raw(const estimator *self, int first, int end) {
    const array_plan *plan = self->entries[first].array->plan;
    size_t bytes = 0;
    for (int i = first; self->ops->device != NULL && i != end; i = self->entries[i].next) {
        const doa_frame *frame = &self->answers[i].frame;
        if (!(frame->pinned || sample_is_integer(frame->type)) ||
            !staging_suits_device(plan, frame)) {
            return false;
        }
        bytes += frame_payload_bytes(frame);
    }
    return bytes >= LEAST_RAW_BYTES;
}

/* Sets `answered` unless a frame is left to the host, which then takes the whole batch. */
static bool run_raw(estimator *self, int first, int end, batch_findings *findings, bool *answered,
                    doa_error *error) {
    const array_plan *plan = self->entries[first].array->plan;
    frame_batch *batch = &self->batch;
    if (!work_reserve(&self->raw_frames, sizeof(raw_frame) * batch->frame_count)) {
        return error_no_memory(error);
    }
    raw_frame *frames = self->raw_frames.data;
    for (int i = first, place = 0, segment = 0; i != end; i = self->entries[i].next, place++) {
        self->staged[place] = i;
        frames[place] = staging_describe(batch, segment, plan, &self->answers[i].frame,
                                         &self->entries[i].admitted);
        segment += frames[place].staged.segments;
    }
    raw_report report;
    const device_ops *device = self->ops->device;
    if (!device->start(self->backend, plan, batch, &(raw_batch){.frames = frames}, error) ||
        !device->finish(self->backend, batch, findings, &report, error)) {
        return false;
    }
    *answered = memchr(report.left_to_host, true, batch->frame_count) == NULL;
    health_sample_clear(&self->health, plan->settings->elements);
    self->health.frames = batch->frame_count;
    self->health.clipped_share = report.clipped_share;
    memcpy(self->health.powers, report.powers, sizeof *report.powers * plan->settings->elements);
    return true;
}

static bool run_batch(estimator *self, int first, int end, doa_error *error) {
    batch_findings findings;
    bool answered = false;
    if ((goes_raw(self, first, end) && !run_raw(self, first, end, &findings, &answered, error)) ||
        (!answered && !stage_batch(self, first, end, error))) {
        return false;
    }
    return batch_answers(&self->batch) == 0 ||
           ((answered || self->ops->run(self->backend, &self->batch, &findings, error)) &&
            keep_findings(self, self->entries[first].array, findings, end == NO_FRAME, error));
}

/* After a fault, the frames that are left get its message. */
static void execute_array(estimator *self, int first, doa_error *fault) {
    for (int end; first != NO_FRAME; first = end) {
        atomic_store_explicit(&self->busy_since_ns, monotonic_ns(), memory_order_relaxed);
        end = shape_batch(self, first);
        doa_error error = {.code = ERROR_NONE};
        if (fault->code == ERROR_NONE && run_batch(self, first, end, &error)) {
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
    results_clear(&self->results);
    self->sketches = 0;
    for (int i = 0; i < self->count; i++) {
        if (self->entries[i].leads) {
            execute_array(self, i, fault);
        }
    }
    for (int i = 0; i < self->count; i++) {
        if (self->answers[i].error.code == ERROR_NONE) {
            results_point(&self->results, self->entries[i].place, &self->answers[i].result);
        }
    }
    atomic_store_explicit(&self->busy_since_ns, 0, memory_order_relaxed);
    return fault->code == ERROR_NONE;
}

int64_t estimator_busy_since_ns(const estimator *self) {
    return self->busy_since_ns;
}

static bool situate_result(estimator *self, int i) {
    situation *whereabouts = &self->entries[i].array->whereabouts;
    doa_answer *answer = &self->answers[i];
    if (!situation_applies(whereabouts, &answer->frame) ||
        situate(whereabouts, answer, &self->scratch, &self->additions)) {
        return true;
    }
    answer->result = (doa_result){0};
    return error_no_memory(&answer->error);
}

size_t estimator_number(estimator *self) {
    size_t results = 0;
    arena_clear(&self->additions);
    for (int i = 0; i < self->count; i++) {
        if (self->answers[i].error.code == ERROR_NONE && situate_result(self, i)) {
            /* Only the worker whose turn it is writes, so no locked instruction is needed. */
            _Atomic uint64_t *answers = &self->entries[i].array->answers;
            self->answers[i].index = atomic_load_explicit(answers, memory_order_relaxed);
            atomic_store_explicit(answers, self->answers[i].index + 1, memory_order_relaxed);
            results++;
        }
    }
    return results;
}

void estimator_hand_over_sketches(const estimator *self, painter *to) {
    for (int i = 0; self->sketches > 0 && i < self->count; i++) {
        if (self->entries[i].sketched) {
            answer_store(&self->entries[i].array->sketch->stored, &self->answers[i]);
            painter_submit(to, self->entries[i].array);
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
