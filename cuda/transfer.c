#include "cuda/transfer.h"

enum {
    SEND_BYTES = 512 << 10,  /* a copy sets off once this much is waiting */
    FETCH_BYTES = 512 << 10, /* a smaller batch is fetched by a kernel */
    FEW_FRAMES = 16,         /* up to this many write their findings straight to the host */
};

bool transfer_copy(const batch_layout *layout, void *to, const void *from, size_t bytes,
                   doa_error *error) {
    return bytes == 0 ||
           cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, layout->work.stream),
                      "copying a batch", error);
}

static char *samples_of(const frame_batch *batch) {
    return (char *)(batch_is_wideband(batch) ? batch->band.samples : batch->values);
}

static size_t written_bytes(const frame_batch *batch, const array_model *model) {
    size_t in_band = (size_t)batch_answers(batch) * model->elements * batch->band.row_length;
    return sizeof(complex32) * (batch_is_wideband(batch) ? in_band : batch_values(batch, model));
}

static bool send_samples(batch_layout *layout, const frame_batch *batch, size_t least_bytes,
                         doa_error *error) {
    size_t from = layout->sent_bytes;
    size_t bytes = written_bytes(batch, &layout->work.model) - from;
    if (bytes < least_bytes) {
        return true;
    }
    layout->sent_bytes += bytes;
    return transfer_copy(layout, samples_of(&layout->work.batch) + from, samples_of(batch) + from,
                         bytes, error);
}

bool transfer_some(batch_layout *layout, const frame_batch *batch, doa_error *error) {
    return send_samples(layout, batch, SEND_BYTES, error);
}

bool transfer_rest(batch_layout *layout, const frame_batch *batch, const void **left,
                   doa_error *error) {
    layout->work.batch.frame_count = batch->frame_count;
    layout->work.batch.segment_count = batch->segment_count;
    layout->work.batch.band.power = batch->band.power;
    layout->work.watched = batch->frame_count <= FEW_FRAMES && !batch_is_wideband(batch);
    if (layout->resident) {
        return true;
    }
    size_t frames_bytes = samples_of(batch) - layout->host.data;
    size_t bytes = frames_bytes + written_bytes(batch, &layout->work.model);
    bool whole = layout->sent_bytes == 0 && bytes <= FETCH_BYTES;
    layout->resident = true;
    if (left != NULL && whole && layout->work.watched && covariance_can_fetch(&layout->work)) {
        *left = layout->host.data;
        return true;
    }
    if (!whole && !send_samples(layout, batch, 0, error)) {
        return false;
    }
    launch_fetch(&layout->work, layout->host.data, whole ? bytes : frames_bytes);
    return true;
}

device_batch transfer_expect(const batch_layout *layout) {
    device_batch work = layout->work;
    for (int i = 0; work.watched && i < work.batch.frame_count; i++) {
        layout->findings.summaries[i].source_count = FRAME_PENDING;
    }
    work.findings = work.watched ? layout->findings : work.findings;
    return work;
}

/* A summary shows in host memory some microseconds before the stream reports that it is done. */
static cudaError_t watch_summaries(const batch_layout *layout) {
    const int looks_per_query = 1 << 14;
    for (int i = 0, looks = 1; i < layout->work.batch.frame_count; looks++) {
        const uint32_t *count = &layout->findings.summaries[i].source_count;
        i += __atomic_load_n(count, __ATOMIC_ACQUIRE) != FRAME_PENDING;
        cudaError_t status =
            looks % looks_per_query == 0 ? cudaStreamQuery(layout->work.stream) : cudaErrorNotReady;
        if (status != cudaErrorNotReady) {
            return status;
        }
    }
    return cudaSuccess;
}

bool transfer_findings(const batch_layout *layout, doa_error *error) {
    const device_batch *work = &layout->work;
    return cuda_check(cudaGetLastError(), "starting a batch", error) &&
           transfer_copy(layout, layout->findings.summaries, work->findings.summaries,
                         work->watched ? 0 : layout->findings_bytes, error);
}

bool transfer_await(const batch_layout *layout, doa_error *error) {
    const device_batch *work = &layout->work;
    return cuda_check(work->watched ? watch_summaries(layout) : cudaStreamSynchronize(work->stream),
                      "running a batch", error);
}

bool transfer_view(const batch_layout *layout, const frame_batch *batch, work_buffer *memory,
                   backend_view *view, doa_error *error) {
    const device_batch *work = &layout->work;
    const array_model *model = &work->model;
    size_t bins = batch_bins(batch);
    size_t last = batch->frame_count - 1;
    size_t first = last + 1 - bins;
    size_t entries = (size_t)model->elements * model->elements;
    enum { PARTS = 4 };
    const void *parts[PARTS] = {subspace_at(work->music_subspaces, model, first),
                                work->covariances + last * entries, work->batch.frames + first,
                                work->spectra + first * work->batch.most_cells};
    size_t bytes[PARTS] = {subspace_bytes(model) * bins, sizeof(complex32) * entries,
                           sizeof(staged_frame) * bins, sizeof(float) * batch->most_cells};
    if (!work_reserve(memory, bytes[0] + bytes[1] + bytes[2] + bytes[3])) {
        return error_no_memory(error);
    }
    char *to = memory->data;
    for (int i = 0; i < PARTS; to += bytes[i++]) {
        if (!transfer_copy(layout, to, parts[i], bytes[i], error)) {
            return false;
        }
        parts[i] = to;
    }
    *view = (backend_view){.subspaces = parts[0],
                           .covariance = parts[1],
                           .frames = parts[2],
                           .spectrum = parts[3],
                           .by_library = layout->last_by_library};
    return cuda_check(cudaStreamSynchronize(work->stream), "reading a frame", error);
}
