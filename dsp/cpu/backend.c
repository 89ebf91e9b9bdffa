/* The CPU back end takes one frame at a time through all stages, so that it stays in cache. */
#include "dsp/backend.h"

#include "dsp/covariance/matrix.h"
#include "dsp/cpu/kernels.h"
#include "dsp/cpu/library.h"
#include "dsp/wideband/search.h"

#include <stdio.h>

enum {
    FRAMES,
    SAMPLES,
    VALUES,
    MOMENTS,
    COVARIANCE,
    SUMS,
    COMBINED,
    WHITENED,
    SUBSPACES,
    WHOLE_SUBSPACE,
    SPECTRUM,
    MINIMA,
    ANSWERS,
    SCRATCH,
    FIT,
    SOLVER,
    SUMMARIES,
    SOURCES,
    ALIASES,
    BUFFER_COUNT
};

struct backend {
    backend_settings settings;
    const cpu_kernels *kernels;
    band_transform transform;
    band_memory band;
    work_buffer buffers[BUFFER_COUNT];
    backend_view last;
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
    if (self == NULL) {
        return;
    }
    for (int i = 0; i < BUFFER_COUNT; i++) {
        free(self->buffers[i].data);
    }
    free(self->transform.memory.data);
    band_memory_release(&self->band);
    free(self);
}

static bool reserve(backend *self, frame_batch *batch, doa_error *error) {
    const array_model *model = self->settings.models[batch->array_index];
    size_t answers = batch_answers(batch);
    size_t entries = (size_t)model->elements * model->elements;

    size_t bytes[BUFFER_COUNT] = {
        [FRAMES] = sizeof(staged_frame) * batch->frame_count,
        [SAMPLES] = sizeof(complex32) * model->elements * batch->band.row_length,
        [VALUES] = sizeof(complex32) * batch_values(batch, model) + MATRIX_SLACK_BYTES,
        [MOMENTS] = sizeof(bin_moments) * batch->band.bins,
        [COVARIANCE] = sizeof(complex32) * entries + MATRIX_SLACK_BYTES,
        [SUMS] = batch->segment_count > batch->frame_count ? 2 * sizeof(double) * entries : 0,
        [COMBINED] = model_combines(model) ? sizeof(complex32) * entries + MATRIX_SLACK_BYTES : 0,
        [WHITENED] = whitened_bytes(model) + MATRIX_SLACK_BYTES,
        [WHOLE_SUBSPACE] = model_combines(model) ? subspace_bytes(model) : 0,
        [FIT] = self->kernels->fit_bytes(model, batch->most_cells),
        [SUBSPACES] = subspace_bytes(model) * batch_bins(batch),
        [SPECTRUM] = sizeof(float) * (batch->most_cells + ROW_MULTIPLE),
        [MINIMA] = sizeof(grid_minimum) * most_minima(batch->most_cells),
        [SCRATCH] = self->kernels->scratch_bytes(model),
        [SUMMARIES] = sizeof(frame_summary) * answers,
        [SOURCES] = sizeof(doa_source) * answers * model->max_sources,
        [ALIASES] = sizeof(doa_direction) * answers * MAX_ALIASES,
    };
    for (int i = 0; i < BUFFER_COUNT; i++) {
        if (!work_reserve(&self->buffers[i], bytes[i])) {
            return error_no_memory(error);
        }
    }
    batch->frames = self->buffers[FRAMES].data;
    batch->values = self->buffers[VALUES].data;
    batch->band.samples = self->buffers[SAMPLES].data;
    return !batch_is_wideband(batch) ||
           self->kernels->prepare_transform(&self->transform, &batch->band) ||
           error_no_memory(error);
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
                                     const array_model *model, int index) {
    const staged_frame *frame = &batch->frames[index];
    subspace_input in = {frame, batch_segment(batch, model, frame->first_segment),
                         batch->segment_length, NULL, NULL};
    size_t entries = (size_t)model->elements * model->elements;
    complex32 *covariance = self->buffers[COVARIANCE].data;
    in.matrix = in.samples;
    if (batch->kind == FRAME_SNAPSHOTS) {
        sum_segments(self, model->elements, &in, covariance);
        in.matrix = covariance;
    }
    if (batch->running != NULL) {
        double *running = batch->running + 2 * entries * (index % batch_bins(batch));
        for (size_t i = 0; i < entries; i++) {
            covariance[i] = matrix_average(frame, in.matrix[i], running + 2 * i);
        }
        in.matrix = covariance;
    }
    self->last.covariance = in.matrix;
    return in;
}

/* Returns false when out of memory. */
static bool find_subspace(backend *self, const array_model *model, const subspace_input *in,
                          subspace *signal) {
    const cpu_kernels *kernels = self->kernels;
    float *scratch = self->buffers[SCRATCH].data;
    bool by_library = self->settings.library_solver;
    kernels->weigh(signal, model, in);
    do {
        if (!by_library) {
            kernels->solve(signal, model, in, scratch);
        }
        self->last.by_library = !signal->solved;
        if (!signal->solved) {
            library_solution solution;
            if (!library_solve(signal, subspace_matrix(signal, in), model->size,
                               &self->buffers[SOLVER], &solution)) {
                return false;
            }
            kernels->adopt(signal, model, solution.converged, solution.values, solution.vectors);
        }
        by_library = !kernels->finish(signal, model, in, scratch) || self->settings.library_solver;
    } while (!signal->solved);
    return true;
}

/* The subspace that MUSIC scans, where that is not the whole array's. */
static bool find_combined_subspace(backend *self, const array_model *combined, subspace_input in,
                                   subspace *signal) {
    complex32 *matrix = self->buffers[COMBINED].data;
    for (int diagonal = 0; diagonal < combined->size; diagonal++) {
        matrix_smooth_run(combined, in.matrix, 0, diagonal, combined->size, matrix);
    }
    for (int i = 0; combined->forward_backward && i < combined->size * combined->size; i++) {
        matrix_average_backward(combined, matrix, i / combined->size, i % combined->size);
    }
    in.matrix = matrix;
    in.whitened = NULL;
    return find_subspace(self, combined, &in, signal);
}

static bool run_frames(backend *self, const frame_batch *batch, const array_model *model,
                       batch_findings findings) {
    array_model scanned = model_combined(model);
    subspace *music = self->buffers[SUBSPACES].data;
    subspace *signal = model_combines(model) ? self->buffers[WHOLE_SUBSPACE].data : music;
    float *spectrum = self->buffers[SPECTRUM].data;
    for (int i = 0; i < batch->frame_count; i++) {
        fit_input in = {prepare_matrix(self, batch, model, i), signal, music, spectrum,
                        self->buffers[MINIMA].data};
        in.frame.whitened = self->buffers[WHITENED].data;
        if (!find_subspace(self, model, &in.frame, signal) ||
            (signal != music && !find_combined_subspace(self, &scanned, in.frame, music))) {
            return false;
        }
        if (music->count > 0) {
            self->kernels->scan(&scanned, &batch->frames[i], music, spectrum,
                                self->buffers[SCRATCH].data);
        }
        self->kernels->fit(model, &in, batch->most_cells, self->buffers[FIT].data,
                           findings_of_frame(findings, model, i));
    }
    return true;
}

typedef struct {
    backend *self;
    const frame_batch *batch;
} solved_bins;

static const float *ask_bins(void *context, const bin_request *request, const bin_members *members,
                             doa_error *error) {
    const solved_bins *solved = context;
    backend *self = solved->self;
    const array_model *model = self->settings.models[solved->batch->array_index];
    if (!work_reserve(&self->buffers[ANSWERS], sizeof(float) * request->stride * request->bins)) {
        error_no_memory(error);
        return NULL;
    }
    float *answers = self->buffers[ANSWERS].data;
    for (int i = 0; i < request->bins; i++) {
        int bin = request->first_bin + i;
        fit_input in = {.frame.frame = &solved->batch->frames[bin],
                        .signal = subspace_at(self->buffers[SUBSPACES].data, model, bin)};
        self->kernels->answer_for_bin(model, &in, request, members[i], self->buffers[FIT].data,
                                      answers + (size_t)i * request->stride);
    }
    return answers;
}

static const complex32 *bins_values(void *context, doa_error *error) {
    (void)error;
    return ((const solved_bins *)context)->batch->values;
}

static bool run_band(backend *self, const frame_batch *batch, const array_model *model,
                     batch_findings findings) {
    bin_moments *moments = self->buffers[MOMENTS].data;
    self->kernels->transform(&self->transform, batch, model, moments);
    for (int bin = 0; bin < batch->band.bins; bin++) {
        subspace *signal = subspace_at(self->buffers[SUBSPACES].data, model, bin);
        subspace_input in = prepare_matrix(self, batch, model, bin);
        in.whitened = self->buffers[WHITENED].data;
        if (!find_subspace(self, model, &in, signal)) {
            return false;
        }
        self->kernels->settle(batch, model, bin, moments[bin], signal);
    }
    doa_error no_memory;
    band_bins bins = {&(solved_bins){self, batch}, ask_bins, bins_values};
    return band_search(batch, &bins, &self->band, findings, &no_memory);
}

static bool run(backend *self, const frame_batch *batch, batch_findings *findings,
                doa_error *error) {
    const array_model *model = self->settings.models[batch->array_index];
    *findings = (batch_findings){self->buffers[SUMMARIES].data, self->buffers[SOURCES].data,
                                 self->buffers[ALIASES].data};
    return (batch_is_wideband(batch) ? run_band : run_frames)(self, batch, model, *findings) ||
           error_no_memory(error);
}

static bool inspect(backend *self, const frame_batch *batch, backend_view *view, doa_error *error) {
    (void)error;
    *view = self->last;
    view->frames = batch->frames + batch->frame_count - batch_bins(batch);
    view->subspaces = self->buffers[SUBSPACES].data;
    view->spectrum = self->buffers[SPECTRUM].data;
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
    .run = run,
    .inspect = inspect,
    .destroy = destroy,
};
