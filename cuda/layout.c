#include "cuda/layout.h"

#include "cuda/transform.h"
#include "dsp/covariance/average.h"

/* cuFFT reads on past a wideband frame, to the end of its last piece. */
static size_t input_room(const frame_batch *batch, const array_model *model) {
    const band_layout *band = &batch->band;
    return sizeof(complex32) *
           (batch_is_wideband(batch)
                ? (transform_windows(band, model->elements) + 1) * (band->fft_size / 2)
                : batch_values(batch, model));
}

static void lay_out_band(const cuda_buffer *memory, size_t *used, device_batch *work) {
    const band_layout *band = &work->batch.band;
    int elements = work->model.elements;
    work->ffts = cuda_carve(memory, used,
                            sizeof(complex32) * transform_windows(band, elements) * band->fft_size);
    work->moments = cuda_carve(memory, used, sizeof(bin_moments) * elements * band->bins);
    work->fit_workspaces = cuda_carve(memory, used, bin_workspaces_bytes(work));
    work->batch.values =
        cuda_carve(memory, used, sizeof(complex32) * batch_values(&work->batch, &work->model));
}

static size_t lay_out_common(const cuda_buffer *memory, frame_batch *batch,
                             const array_model *model, bool holds_input, batch_findings *findings,
                             size_t *findings_bytes) {
    size_t frames = batch->frame_count;
    size_t used = 0;
    batch->frames = cuda_carve(memory, &used, sizeof(staged_frame) * frames);
    *(batch_is_wideband(batch) ? &batch->band.samples : &batch->values) =
        cuda_carve(memory, &used, holds_input ? input_room(batch, model) : 0);
    size_t before = used;
    findings->summaries = cuda_carve(memory, &used, sizeof(frame_summary) * frames);
    findings->sources =
        cuda_carve(memory, &used, sizeof(doa_source) * batch_answers(batch) * model->max_sources);
    *findings_bytes = used - before;
    return used;
}

static size_t lay_out_host(batch_layout *self, frame_batch *batch, const array_model *model) {
    size_t frames = batch->frame_count;
    size_t used = lay_out_common(&self->host, batch, model, !self->raw, &self->findings,
                                 &self->findings_bytes);
    self->findings.aliases =
        cuda_carve(&self->host, &used, sizeof(doa_direction) * batch_answers(batch) * MAX_ALIASES);
    self->listed = cuda_carve(&self->host, &used, sizeof(int) * frames);
    return used;
}

static size_t lay_out_device(batch_layout *self, const frame_batch *batch, const array_model *model,
                             size_t shared_bytes) {
    const cuda_buffer *memory = &self->device;
    device_batch *work = &self->work;
    *work = (device_batch){.model = *model, .batch = *batch};
    size_t used = lay_out_common(memory, &work->batch, model, self->borrowed == NULL,
                                 &work->findings, &self->findings_bytes);
    if (self->borrowed != NULL) {
        work->batch.values = (complex32 *)self->borrowed;
    }
    /* Aliases are rare, so they go straight to the host rather than being copied for every frame.
     */
    work->findings.aliases = self->findings.aliases;
    if (batch_is_wideband(batch)) {
        lay_out_band(memory, &used, work);
    }

    size_t frames = batch->frame_count;
    size_t matrix_bytes = sizeof(complex32) * model->elements * model->elements;
    work->partials = batch->kind == FRAME_COVARIANCE
                         ? work->batch.values
                         : cuda_carve(memory, &used, matrix_bytes * batch->segment_count);
    work->sums = batch->segment_count == batch->frame_count
                     ? work->partials
                     : cuda_carve(memory, &used, matrix_bytes * frames);
    work->covariances = work->sums;
    if (batch->running != NULL) {
        work->batch.running =
            cuda_carve(memory, &used, average_bytes(model->elements, batch_bins(batch)));
        work->covariances = cuda_carve(memory, &used, matrix_bytes * frames);
    }
    work->matrices = work->combined = work->covariances;
    work->subspaces = work->music_subspaces =
        cuda_carve(memory, &used, subspace_bytes(model) * frames);
    if (model_combines(model)) {
        work->combined = cuda_carve(memory, &used, matrix_bytes * frames);
        work->music_subspaces = cuda_carve(memory, &used, subspace_bytes(model) * frames);
    }
    work->whitened = cuda_carve(memory, &used, whitened_bytes(model) * frames);
    if (!batch_is_wideband(batch)) {
        work->batch.most_cells = round_up(batch->most_cells, ROW_MULTIPLE);
        work->needs_search = cuda_carve(memory, &used, sizeof(bool) * frames);
        work->fit_workspaces = cuda_carve(memory, &used, fit_workspaces_bytes(work));
    }
    if (subspace_workspace_bytes(model) > shared_bytes) {
        work->workspaces = cuda_carve(memory, &used, subspace_workspace_bytes(model) * frames);
    }
    work->spectra =
        cuda_carve(memory, &used, sizeof(float) * work->batch.most_cells * batch_answers(batch));
    work->minima = cuda_carve(memory, &used,
                              sizeof(grid_minimum) * most_minima(work->batch.most_cells) *
                                  batch_answers(batch));
    return used;
}

/* The first pass over each buffer only measures it. */
bool layout_batch(batch_layout *self, frame_batch *batch, const array_model *model,
                  size_t shared_bytes, cudaStream_t stream, doa_error *error) {
    if (!cuda_reserve(&self->host, lay_out_host(self, batch, model), error) ||
        !cuda_reserve(&self->device, lay_out_device(self, batch, model, shared_bytes), error)) {
        return false;
    }
    lay_out_host(self, batch, model);
    lay_out_device(self, batch, model, shared_bytes);
    self->work.stream = stream;
    self->sent_bytes = 0;
    self->resident = self->raw;
    return true;
}

bool layout_models(cuda_buffer *tables, array_model *copies, const array_model *const *models,
                   size_t count, cudaStream_t stream, doa_error *error) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        cuda_carve(tables, &bytes, model_table_bytes(models[i]));
    }
    bool loaded = cuda_reserve(tables, bytes, error);
    for (size_t i = 0, used = 0; loaded && i < count; i++) {
        void *table = cuda_carve(tables, &used, model_table_bytes(models[i]));
        copies[i] = *models[i];
        model_point_to_tables(&copies[i], table);
        loaded =
            cuda_check(cudaMemcpyAsync(table, models[i]->positions, model_table_bytes(models[i]),
                                       cudaMemcpyHostToDevice, stream),
                       "loading an array's geometry", error);
    }
    return loaded;
}
