#include "lib/frames.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static_assert((int)DOAD_SAMPLE_I32 == SAMPLE_I32, "one code");
static_assert(sizeof(doad_labels) == 96, "released programs and Python lay it out like this");

static bool check(const doad_frames *given, doa_error *error) {
    if ((unsigned)given->type >= SAMPLE_TYPE_COUNT) {
        return error_set(error, ERROR_BAD_HEADER, "%d is no sample type", given->type);
    }
    if (given->channels == 0 || given->snapshots == 0) {
        return error_set(error, ERROR_BAD_HEADER, "the frames have 0 %s",
                         given->channels == 0 ? "channels" : "snapshots");
    }
    if (given->covariance && !sample_is_complex((sample_type)given->type)) {
        return error_set(error, ERROR_WRONG_SAMPLE_TYPE, "a covariance needs complex samples");
    }
    if (given->label_count > 0 &&
        (given->labels == NULL || (given->label_count > 1 && given->label_count != given->count))) {
        return error_set(error, ERROR_BAD_HEADER, "there are %zu labels for %zu frames",
                         given->labels != NULL ? given->label_count : 0, given->count);
    }
    return true;
}

/* An axis of one value has any stride. */
static bool steps_by(uint32_t count, int64_t stride, size_t bytes) {
    return count == 1 || stride == (int64_t)bytes;
}

bool frames_open(frame_list *self, const doad_frames *given, doa_error *error) {
    if (!check(given, error)) {
        return false;
    }
    self->given = given;
    self->samples = given->samples;
    self->shape = (doa_frame){.kind = given->covariance ? FRAME_COVARIANCE : FRAME_SNAPSHOTS,
                              .type = (sample_type)given->type,
                              .channels = given->channels,
                              .snapshots = given->snapshots};
    size_t payload = frame_payload_bytes(&self->shape);
    if (payload > INT64_MAX / 2) {
        return error_set(error, ERROR_TOO_LARGE, "no memory holds a frame of %u x %u values",
                         given->channels, frame_row_length(&self->shape));
    }
    size_t value = sample_bytes(self->shape.type);
    uint32_t length = frame_row_length(&self->shape);
    const int64_t packed[] = {(int64_t)payload, (int64_t)(value * length), (int64_t)value};
    memcpy(self->strides, given->strides != NULL ? given->strides : packed, sizeof packed);
    bool by_channel = steps_by(given->channels, self->strides[1], value * length) &&
                      steps_by(length, self->strides[2], value);
    self->shape.interleaved = !by_channel && steps_by(given->channels, self->strides[1], value) &&
                              steps_by(length, self->strides[2], value * given->channels);
    self->packed = by_channel || self->shape.interleaved;
    return true;
}

bool frames_have_samples(const frame_list *self, doa_error *error) {
    return self->given->samples != NULL || self->given->count == 0 ||
           error_set(error, ERROR_BAD_HEADER, "the frames' `samples` is NULL");
}

static const char *samples_at(const frame_list *self, size_t index) {
    return index == 0 ? self->samples : self->samples + (int64_t)index * self->strides[0];
}

void frame_label(doa_frame *frame, const doad_labels *labels) {
    frame->array_id = labels->array_id;
    frame->sequence = labels->sequence;
    frame->time_ns = labels->time_ns;
    frame->tag = labels->tag;
    frame->frequency_hz = labels->frequency_hz;
    frame->sample_rate_hz = labels->sample_rate_hz;
    if (labels->has_extension) {
        frame_state(frame,
                    (frame_extension){{labels->heading_deg, labels->pitch_deg, labels->roll_deg},
                                      labels->doppler_cycles});
    }
}

doa_frame frames_at(const frame_list *self, size_t index) {
    static const doad_labels NONE;
    const doad_frames *given = self->given;
    bool own = given->label_count > 1;
    const doad_labels *labels = given->label_count == 0 ? &NONE : given->labels + (own ? index : 0);
    doa_frame frame = self->shape;
    frame_label(&frame, labels);
    frame.sequence += own ? 0 : index;
    frame.samples = samples_at(self, index);
    return frame;
}

/* Inlined for each size, so that a value is one move. */
static inline __attribute__((always_inline)) void gather(size_t bytes, const char *from,
                                                         int64_t stride, uint32_t count, char *to) {
    for (uint32_t i = 0; i < count; i++) {
        memcpy(to + bytes * i, from + stride * i, bytes);
    }
}

static void copy_row(size_t bytes, const char *from, int64_t stride, uint32_t count, char *to) {
    if (stride == (int64_t)bytes) {
        memcpy(to, from, bytes * count);
    } else if (bytes == sizeof(uint64_t)) {
        gather(sizeof(uint64_t), from, stride, count, to);
    } else if (bytes == sizeof(uint32_t)) {
        gather(sizeof(uint32_t), from, stride, count, to);
    } else {
        gather(bytes, from, stride, count, to);
    }
}

void frames_copy(const frame_list *self, size_t index, void *to) {
    const char *from = samples_at(self, index);
    if (self->packed) {
        memcpy(to, from, frame_payload_bytes(&self->shape));
        return;
    }
    size_t value = sample_bytes(self->shape.type);
    uint32_t length = frame_row_length(&self->shape);
    for (uint32_t channel = 0; channel < self->shape.channels; channel++) {
        copy_row(value, from + self->strides[1] * channel, self->strides[2], length,
                 (char *)to + value * length * channel);
    }
}

void frames_span(const frame_list *self, size_t first, size_t count, int64_t *from, int64_t *to) {
    const size_t counts[] = {count, self->shape.channels, frame_row_length(&self->shape)};
    *from = (int64_t)first * self->strides[0];
    *to = *from + (int64_t)sample_bytes(self->shape.type);
    for (size_t axis = 0; axis < sizeof counts / sizeof *counts; axis++) {
        int64_t reach = (int64_t)(counts[axis] - 1) * self->strides[axis];
        *(reach < 0 ? from : to) += reach;
    }
}
