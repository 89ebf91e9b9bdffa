/* The CUDA back end. Each worker has its own stream, so one's copies overlap another's kernels, and
 * within a batch the first frames travel while the last are still being unpacked. */
#include "dsp/backend.h"

#include "cuda/layout.h"
#include "cuda/library.h"
#include "cuda/transform.h"
#include "dsp/average.h"

#include <stdio.h>

enum {
    SEND_BYTES = 512 << 10,  /* a copy sets off once this much is waiting */
    FETCH_BYTES = 512 << 10, /* a smaller batch is fetched by a kernel */
    FEW_FRAMES = 16,         /* up to this many, a batch is run for the shortest wait */
};

struct backend {
    backend_settings settings;
    cudaStream_t stream;
    int shared_bytes;
    array_model *models;
    cuda_buffer tables;
    cuda_library library;
    cuda_transform *transforms;
    batch_layout layout;
    size_t sent_bytes; /* of the batch's values */
    bool resident;
    int listed_count;
    work_buffer inspected;
};

static bool probe(uint32_t device, char *description, size_t capacity, doa_error *error) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) {
        return error_set(error, ERROR_SYSTEM, "CUDA finds no GPU (%s)", cudaGetErrorString(status));
    }
    if (device >= (uint32_t)count) {
        return error_set(error, ERROR_SYSTEM, "`device` is %u, and CUDA finds %d", device, count);
    }
    struct cudaDeviceProp properties;
    if (!cuda_check(cudaSetDevice((int)device), "starting", error) ||
        !cuda_check(cudaGetDeviceProperties(&properties, (int)device), "starting", error) ||
        !cuda_check(subspace_prepare(properties.sharedMemPerBlockOptin), "loading the kernels",
                    error) ||
        !cuda_check(band_prepare(properties.sharedMemPerBlockOptin), "loading the kernels",
                    error)) {
        return false;
    }
    snprintf(description, capacity, "GPU %u, %s", device, properties.name);
    return true;
}

static bool enter(const backend *self, doa_error *error) {
    return cuda_check(cudaSetDevice((int)self->settings.device), "starting", error);
}

static void destroy(backend *self) {
    doa_error ignored;
    if (self == NULL) {
        return;
    }
    enter(self, &ignored);
    cuda_library_close(&self->library);
    for (size_t i = 0; self->transforms != NULL && i < self->settings.array_count; i++) {
        cuda_transform_close(&self->transforms[i]);
    }
    cuda_release(&self->layout.host);
    cuda_release(&self->layout.device);
    cuda_release(&self->tables);
    if (self->stream != NULL) {
        cudaStreamDestroy(self->stream);
    }
    free(self->inspected.data);
    free(self->models);
    free(self->transforms);
    free(self);
}

static bool uses_blas(const backend *self, const array_model *model, int segments) {
    return self->settings.library_solver || !covariance_beats_blas(model->elements, segments);
}

static bool start(backend *self, doa_error *error) {
    const backend_settings *settings = &self->settings;
    bool started = enter(self, error) &&
                   cuda_check(cudaDeviceGetAttribute(&self->shared_bytes,
                                                     cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                                     (int)settings->device),
                              "starting", error) &&

                   cuda_check(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking),
                              "starting", error) &&
                   layout_models(&self->tables, self->models, settings->models,
                                 settings->array_count, self->stream, error);
    self->library.stream = self->stream;
    for (size_t i = 0; started && i < settings->array_count; i++) {
        started = !uses_blas(self, &self->models[i], INT32_MAX) ||
                  cuda_library_open_blas(&self->library, error);
    }
    return started;
}

static backend *create(const backend_settings *settings, doa_error *error) {
    backend *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    self->settings = *settings;
    self->layout.host.pinned = true;
    self->models = calloc(settings->array_count, sizeof *self->models);
    self->transforms = calloc(settings->array_count, sizeof *self->transforms);
    if (((self->models && self->transforms) || error_no_memory(error)) && start(self, error)) {
        return self;
    }
    destroy(self);
    return NULL;
}

static bool reserve(backend *self, frame_batch *batch, doa_error *error) {
    self->sent_bytes = 0;
    self->resident = false;
    return enter(self, error) &&
           layout_batch(&self->layout, batch, &self->models[batch->array_index], self->shared_bytes,
                        error);
}

static bool copy(const backend *self, void *to, const void *from, size_t bytes, doa_error *error) {
    return bytes == 0 ||
           cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, self->stream),
                      "copying a batch", error);
}

static char *samples_of(const frame_batch *batch) {
    return (char *)(batch_is_wideband(batch) ? batch->band.samples : batch->values);
}

static size_t written_bytes(const frame_batch *batch, const array_model *model) {
    size_t in_band = (size_t)batch_answers(batch) * model->elements * batch->band.row_length;
    return sizeof(complex32) * (batch_is_wideband(batch) ? in_band : batch_values(batch, model));
}

static bool send_values(backend *self, const frame_batch *batch, size_t least_bytes,
                        doa_error *error) {
    const device_batch *work = &self->layout.work;
    size_t from = self->sent_bytes;
    size_t bytes = written_bytes(batch, &work->model) - from;
    if (bytes < least_bytes) {
        return true;
    }
    self->sent_bytes += bytes;
    return copy(self, samples_of(&work->batch) + from, samples_of(batch) + from, bytes, error);
}

static bool send(backend *self, const frame_batch *batch, doa_error *error) {
    return send_values(self, batch, SEND_BYTES, error);
}

static bool send_the_rest(backend *self, const frame_batch *batch, doa_error *error) {
    batch_layout *layout = &self->layout;
    size_t frames_bytes = samples_of(batch) - layout->host.data;
    size_t bytes = frames_bytes + written_bytes(batch, &layout->work.model);
    bool whole = self->sent_bytes == 0 && bytes <= FETCH_BYTES;
    self->resident = true;
    if (!whole && !send_values(self, batch, 0, error)) {
        return false;
    }
    launch_fetch(&layout->work, layout->host.data, whole ? bytes : frames_bytes);
    return true;
}

static bool make_matrices(backend *self, const frame_batch *batch, doa_error *error) {
    const device_batch *work = &self->layout.work;
    size_t running_bytes =
        batch->running == NULL ? 0 : average_bytes(work->model.elements, batch_bins(batch));
    if (batch_is_wideband(batch)) {
        if (!cuda_transform_execute(&self->transforms[batch->array_index], work, error)) {
            return false;
        }
        launch_gather(work);
    }
    if (batch->kind == FRAME_SNAPSHOTS && !uses_blas(self, &work->model, batch->segment_count)) {
        launch_covariance(work);
    } else if (batch->kind == FRAME_SNAPSHOTS &&
               !cuda_library_covariance(&self->library, work, error)) {
        return false;
    }
    if (!copy(self, work->batch.running, batch->running, running_bytes, error)) {
        return false;
    }
    launch_matrices(work);
    return copy(self, batch->running, work->batch.running, running_bytes, error);
}

/* A summary shows in host memory some microseconds before the stream reports that it is done. */
static cudaError_t watch_summaries(const backend *self, int frames) {
    const int looks_per_query = 1 << 14;
    for (int i = 0, looks = 1; i < frames; looks++) {
        const uint32_t *count = &self->layout.findings.summaries[i].source_count;
        i += __atomic_load_n(count, __ATOMIC_ACQUIRE) != FRAME_PENDING;
        cudaError_t status =
            looks % looks_per_query == 0 ? cudaStreamQuery(self->stream) : cudaErrorNotReady;
        if (status != cudaErrorNotReady) {
            return status;
        }
    }
    return cudaSuccess;
}

/* Has the library solve the listed frames, then finds every frame's sources and waits for them. */
static bool finish(backend *self, doa_error *error) {
    batch_layout *layout = &self->layout;
    device_batch work = layout->work;
    int frames = work.batch.frame_count;
    for (int i = 0; work.watched && i < frames; i++) {
        layout->findings.summaries[i].source_count = FRAME_PENDING;
    }
    work.findings = work.watched ? layout->findings : work.findings;
    if (!cuda_library_solve(&self->library, &work, layout->listed, self->listed_count, error)) {
        return false;
    }
    if (batch_is_wideband(&work.batch)) {
        launch_settle(&work, layout->listed, self->listed_count);
        launch_scan(&work);
        launch_band_sources(&work, self->shared_bytes);
    } else {
        launch_scan(&work);
        launch_sources(&work);
    }
    return cuda_check(cudaGetLastError(), "starting a batch", error) &&
           copy(self, layout->findings.summaries, work.findings.summaries,
                work.watched ? 0 : layout->findings_bytes, error) &&
           cuda_check(work.watched ? watch_summaries(self, frames)
                                   : cudaStreamSynchronize(self->stream),
                      "running a batch", error);
}

static void list_for_library(backend *self, int frames, bool all) {
    self->listed_count = 0;
    for (int i = 0; i < frames; i++) {
        if (all || self->layout.findings.summaries[i].source_count == FRAME_UNSOLVED) {
            self->layout.listed[self->listed_count++] = i;
        }
    }
}

static bool run(backend *self, const frame_batch *batch, batch_findings *findings,
                doa_error *error) {
    device_batch *work = &self->layout.work;
    work->batch.frame_count = batch->frame_count;
    work->batch.segment_count = batch->segment_count;
    work->stream = self->stream;
    work->watched = batch->frame_count <= FEW_FRAMES && !batch_is_wideband(batch);

    *findings = self->layout.findings;
    if (!enter(self, error) || !(self->resident || send_the_rest(self, batch, error)) ||
        !make_matrices(self, batch, error)) {
        return false;
    }
    bool by_library = self->settings.library_solver;
    launch_subspace(work, !by_library);
    self->listed_count = 0;
    if (!by_library && !finish(self, error)) {
        return false;
    }
    list_for_library(self, batch->frame_count, by_library);
    return self->listed_count == 0 || finish(self, error);
}

static bool inspect(backend *self, const frame_batch *batch, backend_view *view, doa_error *error) {
    const device_batch *work = &self->layout.work;
    const array_model *model = &work->model;
    size_t bins = batch_bins(batch);
    size_t last = batch->frame_count - 1;
    size_t first = last + 1 - bins;
    size_t entries = (size_t)model->elements * model->elements;
    enum { PARTS = 4 };
    const void *parts[PARTS] = {subspace_at(work->subspaces, model, first),
                                work->covariances + last * entries, work->batch.frames + first,
                                work->spectra + first * batch->most_cells};
    size_t bytes[PARTS] = {subspace_bytes(model) * bins, sizeof(complex32) * entries,
                           sizeof(staged_frame) * bins, sizeof(float) * batch->most_cells};
    if (!work_reserve(&self->inspected, bytes[0] + bytes[1] + bytes[2] + bytes[3])) {
        return error_no_memory(error);
    }
    char *to = self->inspected.data;
    for (int i = 0; i < PARTS; to += bytes[i++]) {
        if (!copy(self, to, parts[i], bytes[i], error)) {
            return false;
        }
        parts[i] = to;
    }
    *view = (backend_view){.subspaces = parts[0],
                           .covariance = parts[1],
                           .frames = parts[2],
                           .spectrum = parts[3],
                           .by_library = self->listed_count > 0 &&
                                         self->layout.listed[self->listed_count - 1] == (int)last};
    return cuda_check(cudaStreamSynchronize(self->stream), "reading a frame", error);
}

const backend_ops cuda_backend = {
    .name = "cuda",
    .most_workers = 4,
    .batch_frames = 4096,
    .batch_bytes = 48 << 20,
    .working_bytes = 512 << 20,
    .probe = probe,
    .create = create,
    .reserve = reserve,
    .send = send,
    .run = run,
    .inspect = inspect,
    .destroy = destroy,
};
