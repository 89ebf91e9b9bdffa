#include "cuda/ingest.h"

#include "cuda/transfer.h"

#include <assert.h>

enum {
    WIDEST_SAMPLE_BYTES = 16,
    WIDEST_GAP_BYTES = 256,  /* pinned frames with only a header between them share a copy */
    SEND_BYTES = 1024 << 10, /* other frames set off once this much of them is waiting */
};

/* The two buffers have one layout, so that what lies together is copied together. */
typedef struct {
    element_wiring *wiring;
    raw_frame *frames;
    size_t described_bytes; /* of those two */
    double *health, *channel_sums;
    size_t summed_bytes; /* of those two */
    bool *left_to_host;
    char *samples;
    size_t bytes;
} ingest_room;

static bool has_wiring(const array_plan *plan) {
    const array_settings *settings = plan->settings;
    return settings->channels != NULL || settings->remove_dc || settings->conjugate ||
           plan->corrections != NULL || settings->delay_s != NULL;
}

static bool needs_wiring(const array_plan *plan, const raw_batch *raw) {
    return has_wiring(plan) || (plan->settings->receivers > 0 &&
                                (!raw->on_device || raw->frames->phases.doppler_cycles != 0));
}

bool ingest_can_borrow(const array_plan *plan, const frame_batch *batch, const raw_batch *raw) {
    const raw_frame *first = raw->frames;
    int64_t row_bytes = (int64_t)sizeof(complex32) * batch->segment_length;
    return raw->on_device && !needs_wiring(plan, raw) && first->type == SAMPLE_CF32 &&
           first->staged.samples == batch->segment_length &&
           first->snapshot_stride == sizeof(complex32) && first->channel_stride == row_bytes &&
           (raw->frame_stride == row_bytes * plan->model.elements || batch->frame_count == 1) &&
           (uintptr_t)first->samples % (2 * sizeof(complex32)) == 0;
}

static ingest_room lay_out(const cuda_buffer *memory, const array_plan *plan, size_t frames,
                           const raw_batch *raw) {
    size_t elements = plan->model.elements;
    size_t listed = raw->on_device ? 0 : frames;
    size_t sample_bytes = 0;
    for (size_t i = 0; i < listed; i++) {
        sample_bytes += raw->frames[i].bytes + WIDEST_GAP_BYTES;
    }
    ingest_room room = {0};
    size_t *used = &room.bytes;
    room.wiring =
        cuda_carve(memory, used, needs_wiring(plan, raw) ? sizeof(element_wiring) * elements : 0);
    room.frames = cuda_carve(memory, used, sizeof(raw_frame) * listed);
    room.described_bytes = *used;
    room.health = cuda_carve(memory, used, listed > 0 ? sizeof(double) * (elements + 1) : 0);
    room.channel_sums = cuda_carve(
        memory, used, plan->settings->remove_dc ? 2 * sizeof(double) * elements * frames : 0);
    room.summed_bytes = *used - room.described_bytes;
    room.left_to_host = cuda_carve(memory, used, sizeof(bool) * frames);
    room.samples = cuda_carve(memory, used, sample_bytes);
    return room;
}

static void describe_wiring(const array_plan *plan, element_wiring *wiring) {
    const array_settings *settings = plan->settings;
    for (uint32_t i = 0; i < settings->elements; i++) {
        wiring[i] = (element_wiring){
            .delay_s = settings->delay_s != NULL ? settings->delay_s[i] : 0,
            .correction = plan->corrections != NULL ? plan->corrections[i] : complex_of(1, 0),
            .channel = settings->channels != NULL ? settings->channels[i] : i,
            .slot = settings->receivers > 0 ? (int)(i / settings->receivers) : 0};
    }
}

/* A stretch of pinned memory that waits to be copied to `offset` in the device's samples. */
typedef struct {
    const char *from;
    size_t offset, bytes;
} pending_copy;

static bool extends(const pending_copy *copy, const char *samples, sample_type type) {
    uintptr_t distance = (uintptr_t)samples - (uintptr_t)copy->from;
    return distance - copy->bytes <= WIDEST_GAP_BYTES && distance % sample_bytes(type) == 0;
}

static size_t aligned(size_t offset) {
    return (offset + WIDEST_SAMPLE_BYTES - 1) / WIDEST_SAMPLE_BYTES * WIDEST_SAMPLE_BYTES;
}

static bool send_samples(const batch_layout *layout, const raw_batch *raw, const ingest_room *host,
                         const ingest_room *device, doa_error *error) {
    pending_copy copy = {0};
    for (int i = 0; i < layout->work.batch.frame_count; i++) {
        raw_frame frame = raw->frames[i];
        size_t next = aligned(copy.offset + copy.bytes);
        const char *from = frame.pinned ? frame.samples : host->samples + next;
        bool same_memory = i > 0 && frame.pinned == raw->frames[i - 1].pinned;
        if (!same_memory || !extends(&copy, from, frame.type) ||
            (!frame.pinned && copy.bytes >= SEND_BYTES)) {
            if (!transfer_copy(layout, device->samples + copy.offset, copy.from, copy.bytes,
                               error)) {
                return false;
            }
            copy = (pending_copy){from, next, 0};
        }
        if (!frame.pinned) {
            memcpy(host->samples + next, frame.samples, frame.bytes);
        }
        frame.samples = device->samples + copy.offset + (from - copy.from);
        copy.bytes = (size_t)(from - copy.from) + frame.bytes;
        host->frames[i] = frame;
    }
    return transfer_copy(layout, device->samples + copy.offset, copy.from, copy.bytes, error);
}

static bool await_samples(cuda_ingest *self, cudaStream_t own, cudaStream_t maker,
                          doa_error *error) {
    static const char DOING[] = "waiting for the caller's stream";
    return (self->samples_made != NULL ||
            cuda_check(cudaEventCreateWithFlags(&self->samples_made, cudaEventDisableTiming), DOING,
                       error)) &&
           cuda_check(cudaEventRecord(self->samples_made, maker), DOING, error) &&
           cuda_check(cudaStreamWaitEvent(own, self->samples_made, 0), DOING, error);
}

bool ingest_begin(cuda_ingest *self, const batch_layout *layout, const array_plan *plan,
                  const raw_batch *raw, doa_error *error) {
    const device_batch *work = &layout->work;
    size_t frames = work->batch.frame_count;
    size_t bytes = lay_out(&self->host, plan, frames, raw).bytes;
    self->host.pinned = true;
    if (!cuda_reserve(&self->host, bytes, error) || !cuda_reserve(&self->device, bytes, error)) {
        return false;
    }
    ingest_room host = lay_out(&self->host, plan, frames, raw);
    ingest_room device = lay_out(&self->device, plan, frames, raw);
    assert(host.left_to_host != NULL && host.samples != NULL && host.frames != NULL &&
           host.wiring != NULL);
    self->health = host.health;
    self->job = (unpack_job){.frames = raw->on_device ? NULL : device.frames,
                             .first = *raw->frames,
                             .frame_stride = raw->on_device ? raw->frame_stride : 0,
                             .wiring = needs_wiring(plan, raw) ? device.wiring : NULL,
                             .conjugate = plan->settings->conjugate,
                             .channel_sums = plan->settings->remove_dc ? device.channel_sums : NULL,
                             .health = raw->on_device ? NULL : device.health,
                             .left_to_host = host.left_to_host};
    memset(host.left_to_host, 0, sizeof(bool) * frames);
    if (self->job.wiring != NULL) {
        describe_wiring(plan, host.wiring);
    }
    if (!(raw->on_device ? await_samples(self, work->stream, raw->stream, error)
                         : send_samples(layout, raw, &host, &device, error)) ||
        !transfer_copy(layout, device.wiring, host.wiring, host.described_bytes, error) ||
        (device.summed_bytes > 0 &&
         !cuda_check(cudaMemsetAsync(device.health, 0, device.summed_bytes, work->stream),
                     "starting a batch", error))) {
        return false;
    }
    if (layout->borrowed == NULL) {
        launch_unpack(work, &self->job);
    }
    return true;
}

bool ingest_check(const cuda_ingest *self, const batch_layout *layout, doa_error *error) {
    launch_check(&layout->work, &self->job);
    return self->job.health == NULL ||
           transfer_copy(layout, self->health, self->job.health,
                         sizeof(double) * (layout->work.model.elements + 1), error);
}

raw_report ingest_report(const cuda_ingest *self, const batch_layout *layout) {
    bool measured = self->job.health != NULL;
    return (raw_report){self->job.left_to_host, measured ? self->health : NULL,
                        measured ? self->health[layout->work.model.elements] : 0};
}

void ingest_close(cuda_ingest *self) {
    cuda_release(&self->host);
    cuda_release(&self->device);
    if (self->samples_made != NULL) {
        cudaEventDestroy(self->samples_made);
    }
}
