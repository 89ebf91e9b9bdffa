/* The CPU back end takes one frame at a time through all stages, so that it stays in cache. */
#include "dsp/backend.h"

#include "dsp/cpu/kernels.h"
#include "dsp/cpu/library.h"
#include "dsp/music/matrix.h"

#include <stdio.h>

enum {
    FRAMES,
    VALUES,
    COVARIANCE,
    SUMS,
    COMBINED,
    SUBSPACE,
    SPECTRUM,
    SCRATCH,
    SOLVER,
    SUMMARIES,
    SOURCES,
    ALIASES,
    BUFFER_COUNT
};

struct backend {
    backend_settings settings;
    const cpu_kernels *kernels;
    work_buffer buffers[BUFFER_COUNT];
};

static bool probe(uint32_t device, char *description, size_t capacity, doa_error *error) {
    (void)device;
    (void)error;
    snprintf(description, capacity, "the CPU, with %s kernels", cpu_kernels_best()->name);
    return true;
}

static backend *create(const backend_settings *settings, doa_error *error) {
    backend *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    library_hold_to_one_thread();
    self->settings = *settings;
    self->kernels = cpu_kernels_best();
    return self;
}

static void destroy(backend *self) {
    for (int i = 0; self != NULL && i < BUFFER_COUNT; i++) {
        free(self->buffers[i].data);
    }
    free(self);
}

static bool reserve(backend *self, frame_batch *batch, doa_error *error) {
    const array_model *model = self->settings.models[batch->array_index];
    size_t frames = batch->frame_count;
    size_t entries = (size_t)model->elements * model->elements;
    size_t bytes[BUFFER_COUNT] = {
        [FRAMES] = sizeof(staged_frame) * frames,
        [VALUES] = sizeof(complex32) * batch_values(batch, model) + MATRIX_SLACK_BYTES,
        [COVARIANCE] = sizeof(complex32) * entries + MATRIX_SLACK_BYTES,
        [SUMS] = batch->segment_count > batch->frame_count ? 2 * sizeof(double) * entries : 0,
        [COMBINED] = model_combines(model) ? sizeof(complex32) * entries + MATRIX_SLACK_BYTES : 0,
        [SUBSPACE] = subspace_bytes(model),
        [SPECTRUM] = sizeof(float) * (batch->most_cells + ROW_MULTIPLE),
        [SCRATCH] = self->kernels->scratch_bytes(model, batch->most_cells),
        [SUMMARIES] = sizeof(frame_summary) * frames,
        [SOURCES] = sizeof(doa_source) * frames * model->max_sources,
        [ALIASES] = sizeof(doa_direction) * frames * MAX_ALIASES,
    };
    for (int i = 0; i < BUFFER_COUNT; i++) {
        if (!work_reserve(&self->buffers[i], bytes[i])) {
            return error_no_memory(error);
        }
    }
    batch->frames = self->buffers[FRAMES].data;
    batch->values = self->buffers[VALUES].data;
    return true;
}

static bool send(backend *self, const frame_batch *batch, doa_error *error) {
    (void)self;
    (void)batch;
    (void)error;
    return true;
}

/* Long frames are summed segment by segment in double. */
static void sum_segments(backend *self, int elements, const subspace_input *in, complex32 *matrix) {
    size_t parts = 2 * (size_t)elements * elements;
    int segments = in->frame->segments;
    double *sums = self->buffers[SUMS].data;
    float *part = (float *)matrix;
    bool own = !self->settings.library_solver && elements <= self->kernels->most_own_elements;
    for (int segment = 0; segment < segments; segment++) {
        const complex32 *samples = in->samples + (size_t)segment * elements * in->segment_length;
        (own ? self->kernels->covariance : library_covariance)(samples, elements,
                                                               in->segment_length, matrix);
        for (size_t i = 0; segments > 1 && i < parts; i++) {
            sums[i] = part[i] + (segment > 0 ? sums[i] : 0);
            part[i] = (float)sums[i];
        }
    }
}

static subspace_input prepare_matrix(backend *self, const frame_batch *batch,
                                     const array_model *model, const staged_frame *frame) {
    subspace_input in = {frame, batch_segment(batch, model, frame->first_segment),
                         batch->segment_length, NULL, NULL};
    complex32 *covariance = self->buffers[COVARIANCE].data;
    in.covariance = in.samples;
    if (batch->kind == FRAME_SNAPSHOTS) {
        sum_segments(self, model->elements, &in, covariance);
        in.covariance = covariance;
    }
    if (batch->running != NULL) {
        for (size_t i = 0; i < (size_t)model->elements * model->elements; i++) {
            covariance[i] = matrix_average(frame, in.covariance[i], batch->running + 2 * i);
        }
        in.covariance = covariance;
    }
    in.matrix = in.covariance;
    if (model_combines(model)) {
        complex32 *combined = self->buffers[COMBINED].data;
        for (int i = 0; i < model->size * model->size; i++) {
            combined[i] = matrix_combined(model, in.covariance, i / model->size, i % model->size);
        }
        in.matrix = combined;
    }
    return in;
}

/* Runs the stages up to the scan. */
static bool inspect(backend *self, const frame_batch *batch, int index, backend_view *view,
                    doa_error *error) {
    const array_model *model = self->settings.models[batch->array_index];
    const cpu_kernels *kernels = self->kernels;
    subspace *signal = self->buffers[SUBSPACE].data;
    float *scratch = self->buffers[SCRATCH].data;
    subspace_input in = prepare_matrix(self, batch, model, &batch->frames[index]);
    kernels->weigh(signal, model, &in);
    if (!self->settings.library_solver) {
        kernels->solve(signal, model, &in, scratch);
    }
    *view = (backend_view){in.covariance, signal, self->buffers[SPECTRUM].data, !signal->solved};
    if (!signal->solved) {
        library_solution solution;
        if (!library_solve(signal, in.matrix, model->size, &self->buffers[SOLVER], &solution)) {
            return error_no_memory(error);
        }
        kernels->adopt(signal, model, solution.converged, solution.values, solution.vectors);
    }
    kernels->count(signal, model, &in, scratch);
    if (signal->count > 0) {
        kernels->scan(model, in.frame, signal, self->buffers[SPECTRUM].data, scratch);
    }
    return true;
}

static bool run(backend *self, const frame_batch *batch, batch_findings *findings,
                doa_error *error) {
    const array_model *model = self->settings.models[batch->array_index];
    *findings = (batch_findings){self->buffers[SUMMARIES].data, self->buffers[SOURCES].data,
                                 self->buffers[ALIASES].data};
    for (int i = 0; i < batch->frame_count; i++) {
        backend_view view;
        if (!inspect(self, batch, i, &view, error)) {
            return false;
        }
        self->kernels->find(model, &batch->frames[i], view.subspace, view.spectrum,
                            self->buffers[SCRATCH].data, findings_of_frame(*findings, model, i));
    }
    return true;
}

const backend_ops cpu_backend = {
    .name = "cpu",
    .most_workers = UINT32_MAX,
    .batch_frames = 128,
    .batch_bytes = 256 << 10,
    .working_bytes = 4 << 20,
    .probe = probe,
    .create = create,
    .reserve = reserve,
    .send = send,
    .run = run,
    .inspect = inspect,
    .destroy = destroy,
};
