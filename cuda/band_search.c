#include "cuda/band_search.h"

#include "cuda/transfer.h"

static const void *download(cuda_band *self, const void *from, size_t bytes, doa_error *error) {
    bool done = cuda_reserve(&self->downloaded, bytes, error) &&
                transfer_copy(self->layout, self->downloaded.data, from, bytes, error) &&
                transfer_await(self->layout, error);
    return done ? self->downloaded.data : NULL;
}

static const float *ask_bins(void *context, const bin_request *request, const bin_members *members,
                             doa_error *error) {
    cuda_band *self = context;
    size_t members_bytes = sizeof *members * request->bins;
    size_t answers_bytes = sizeof(float) * request->stride * request->bins;
    if (!cuda_reserve(&self->members, members_bytes, error) ||
        !cuda_reserve(&self->answers, answers_bytes, error)) {
        return NULL;
    }
    launch_bin_answers(&self->layout->work, request,
                       memcpy(self->members.data, members, members_bytes),
                       (float *)self->answers.data);
    return cuda_check(cudaGetLastError(), "searching a band", error)
               ? download(self, self->answers.data, answers_bytes, error)
               : NULL;
}

static const complex32 *bins_values(void *context, doa_error *error) {
    cuda_band *self = context;
    const device_batch *work = &self->layout->work;
    return download(self, work->batch.values,
                    sizeof(complex32) * batch_values(&work->batch, &work->model), error);
}

bool cuda_band_search(cuda_band *self, const batch_layout *layout, const frame_batch *batch,
                      doa_error *error) {
    self->layout = layout;
    self->members.pinned = self->downloaded.pinned = true;
    band_bins bins = {self, ask_bins, bins_values};
    return band_search(batch, &bins, &self->memory, layout->findings, error);
}

void cuda_band_close(cuda_band *self) {
    band_memory_release(&self->memory);
    cuda_release(&self->members);
    cuda_release(&self->answers);
    cuda_release(&self->downloaded);
}
