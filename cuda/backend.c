/* The CUDA back end. Each worker has its own stream, so one's copies overlap another's kernels, and
 * within a batch the first frames travel while the last are still being unpacked. */
#include "dsp/backend.h"

#include "cuda/band_search.h"
#include "cuda/ingest.h"
#include "cuda/library.h"
#include "cuda/tensor_covariance.h"
#include "cuda/transfer.h"
#include "cuda/transform.h"
#include "dsp/covariance/average.h"

#include <stdio.h>

struct backend {
    backend_settings settings;
    cudaStream_t stream;
    int shared_bytes;
    bool uses_tensor_cores;
    array_model *models;
    cuda_buffer tables;
    cuda_library library;
    cuda_transform *transforms;
    batch_layout layout;
    cuda_ingest ingest;
    cuda_band band;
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
    ingest_close(&self->ingest);
    cuda_band_close(&self->band);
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
    self->uses_tensor_cores =
        started && !settings->library_solver && tensor_cores_are_fast((int)settings->device);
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

static bool lay_out(backend *self, frame_batch *batch, bool raw, const void *borrowed,
                    doa_error *error) {
    self->layout.raw = raw;
    self->layout.borrowed = borrowed;
    return enter(self, error) &&
           layout_batch(&self->layout, batch, &self->models[batch->array_index], self->shared_bytes,
                        self->stream, error);
}

static bool reserve(backend *self, frame_batch *batch, doa_error *error) {
    return lay_out(self, batch, false, NULL, error);
}

static bool send(backend *self, const frame_batch *batch, doa_error *error) {
    return transfer_some(&self->layout, batch, error);
}

static bool make_covariances(backend *self, const frame_batch *batch, doa_error *error) {
    const device_batch *work = &self->layout.work;
    bool sums = batch->kind == FRAME_SNAPSHOTS;
    bool own = sums && !uses_blas(self, &work->model, batch->segment_count);
    const void *unfetched = NULL;
    if (!transfer_rest(&self->layout, batch, own ? &unfetched : NULL, error)) {
        return false;
    }
    if (batch_is_wideband(batch)) {
        if (!cuda_transform_execute(&self->transforms[batch->array_index], work, error)) {
            return false;
        }
        launch_gather(work);
    }
    if (sums && self->uses_tensor_cores && tensor_covariance_suits(work)) {
        launch_tensor_covariance(work);
        return true;
    }
    if (own) {
        launch_covariance(work, unfetched);
    }
    return own || !sums || cuda_library_covariance(&self->library, work, error);
}

static bool make_matrices(backend *self, const frame_batch *batch, doa_error *error) {
    const device_batch *work = &self->layout.work;
    size_t running_bytes =
        batch->running == NULL ? 0 : average_bytes(work->model.elements, batch_bins(batch));
    if (!transfer_copy(&self->layout, work->batch.running, batch->running, running_bytes, error)) {
        return false;
    }
    launch_matrices(work);
    return transfer_copy(&self->layout, batch->running, work->batch.running, running_bytes, error);
}

/* Has the library solve the listed frames, then queues the search for every frame's sources. */
static bool queue_last_stages(backend *self, doa_error *error) {
    batch_layout *layout = &self->layout;
    device_batch work = transfer_expect(layout);
    device_batch music = music_view(&work);
    if (!cuda_library_solve(&self->library, &work, layout->listed, layout->listed_count, error) ||
        (model_combines(&work.model) && !cuda_library_solve(&self->library, &music, layout->listed,
                                                            layout->listed_count, error))) {
        return false;
    }
    if (batch_is_wideband(&work.batch)) {
        launch_settle(&work, layout->listed, layout->listed_count);
    } else {
        if (!fit_can_scan(&work)) {
            launch_scan(&music);
        }
        launch_fit(&work);
    }
    return transfer_findings(layout, error);
}

static void list_for_library(backend *self, int frames, bool all) {
    self->layout.listed_count = 0;
    for (int i = 0; i < frames; i++) {
        if (all || self->layout.findings.summaries[i].source_count == FRAME_UNSOLVED) {
            self->layout.listed[self->layout.listed_count++] = i;
        }
    }
}

static bool queue_stages(backend *self, const frame_batch *batch, doa_error *error) {
    if (!make_covariances(self, batch, error) ||
        (self->layout.raw && !ingest_check(&self->ingest, &self->layout, error)) ||
        !make_matrices(self, batch, error)) {
        return false;
    }
    bool by_library = self->settings.library_solver;
    const device_batch *work = &self->layout.work;
    device_batch music = music_view(work);
    launch_subspace(work, !by_library);
    if (model_combines(&work->model)) {
        launch_subspace(&music, !by_library);
    }
    list_for_library(self, by_library ? batch->frame_count : 0, true);
    return queue_last_stages(self, error);
}

static bool await_findings(backend *self, const frame_batch *batch, batch_findings *findings,
                           doa_error *error) {
    *findings = self->layout.findings;
    /* The library's result can show noise that has to be whitened, and is then needed once more. */
    do {
        int listed = self->layout.listed_count;
        self->layout.last_by_library =
            listed > 0 && self->layout.listed[listed - 1] == batch->frame_count - 1;
        if (!transfer_await(&self->layout, error)) {
            return false;
        }
        list_for_library(self, batch->frame_count, false);
    } while (self->layout.listed_count > 0 && queue_last_stages(self, error));
    return self->layout.listed_count == 0;
}

static bool run(backend *self, const frame_batch *batch, batch_findings *findings,
                doa_error *error) {
    return enter(self, error) && queue_stages(self, batch, error) &&
           await_findings(self, batch, findings, error) &&
           (!batch_is_wideband(batch) ||
            cuda_band_search(&self->band, &self->layout, batch, error));
}

static bool start_raw(backend *self, const array_plan *plan, frame_batch *batch,
                      const raw_batch *raw, doa_error *error) {
    const void *borrowed = ingest_can_borrow(plan, batch, raw) ? raw->frames->samples : NULL;
    if (lay_out(self, batch, true, borrowed, error) &&
        ingest_begin(&self->ingest, &self->layout, plan, raw, error) &&
        queue_stages(self, batch, error)) {
        return true;
    }
    cudaStreamSynchronize(self->stream); /* what is queued reads the caller's samples */
    return false;
}

static bool finish_raw(backend *self, const frame_batch *batch, batch_findings *findings,
                       raw_report *report, doa_error *error) {
    bool done = await_findings(self, batch, findings, error);
    *report = ingest_report(&self->ingest, &self->layout);
    return done;
}

static bool owns(backend *self, const void *memory, doa_error *error) {
    return enter(self, error) && cuda_is_device_memory(memory, self->settings.device, error);
}

static bool download(backend *self, void *to, const void *from, size_t bytes, void *stream,
                     doa_error *error) {
    return enter(self, error) && cuda_download(to, from, bytes, stream, error);
}

static const device_ops DEVICE_OPS = {start_raw, finish_raw, owns, download, cuda_pin, cuda_unpin};

static bool inspect(backend *self, const frame_batch *batch, backend_view *view, doa_error *error) {
    return transfer_view(&self->layout, batch, &self->inspected, view, error);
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
    .device = &DEVICE_OPS,
};
