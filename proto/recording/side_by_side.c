#include "proto/recording/side_by_side.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Holds a snapshot of the widest part that a format allows, many times over. */
enum { SCRATCH_BYTES = 256 << 10 };

typedef struct {
    reader *source;
    stretch current; /* of length 0 at the end */
    char name[NAME_MAX + 1];
} part;

typedef struct {
    reader base;
    _Alignas(16) uint8_t scratch[SCRATCH_BYTES];
    size_t count;
    part parts[];
} side_by_side;

/* What keeps a stretch from lying beside the first one, or NULL. */
static const char *find_mismatch(const stretch *mine, const stretch *first) {
    if (mine->length != first->length) {
        return "length, so one of them is cut short";
    }
    if (mine->frame.type != first->frame.type) {
        return "datatype";
    }
    if (mine->frame.sample_rate_hz != first->frame.sample_rate_hz) {
        return "sample rate";
    }
    return mine->frame.frequency_hz != first->frame.frequency_hz ? "carrier" : NULL;
}

static bool advance(part *self, const part *first, doa_error *error) {
    if (!self->source->next(self->source, &self->current, error)) {
        self->current = (stretch){0};
    }
    if (error->code != ERROR_NONE) {
        return reader_blame(self->name, error);
    }
    if (frame_snapshot_bytes(&self->current.frame) > SCRATCH_BYTES) {
        return error_set(error, ERROR_BAD_FILE, "%s has %u channels, too many for an array",
                         self->name, self->current.frame.channels);
    }
    const char *mismatch = find_mismatch(&self->current, &first->current);
    return !mismatch || error_set(error, ERROR_BAD_FILE, "%s and %s differ in %s", self->name,
                                  first->name, mismatch);
}

static bool joined_next(reader *base, stretch *out, doa_error *error) {
    side_by_side *self = (side_by_side *)base;
    for (size_t i = 0; i < self->count; i++) {
        if (!advance(&self->parts[i], self->parts, error)) {
            return false;
        }
    }
    *out = self->parts[0].current;
    out->frame.interleaved = false;
    for (size_t i = 1; i < self->count; i++) {
        const stretch *other = &self->parts[i].current;
        out->frame.channels += other->frame.channels;
        out->is_calibration |= other->is_calibration;
        out->pose = out->pose.stated ? out->pose : other->pose;
    }
    return out->length > 0;
}

static bool read_apart(side_by_side *self, const part *from, stretch_request request,
                       doa_error *error) {
    const doa_frame *frame = &from->current.frame;
    size_t bytes = sample_bytes(frame->type), room = SCRATCH_BYTES / frame_snapshot_bytes(frame);
    for (size_t done = 0; done < request.count; done += room) {
        size_t count = smaller(request.count - done, room);
        stretch_request piece = {request.first + done, count, self->scratch, count};
        if (!from->source->read(from->source, piece, error)) {
            return false;
        }
        for (size_t channel = 0; channel < frame->channels; channel++) {
            for (size_t i = 0; i < count; i++) {
                memcpy(request.out + (channel * request.row_length + done + i) * bytes,
                       self->scratch + (i * frame->channels + channel) * bytes, bytes);
            }
        }
    }
    return true;
}

static bool joined_read(reader *base, stretch_request request, doa_error *error) {
    side_by_side *self = (side_by_side *)base;
    for (const part *from = self->parts; from < self->parts + self->count; from++) {
        const doa_frame *frame = &from->current.frame;
        if (!(frame->interleaved && frame->channels > 1
                  ? read_apart(self, from, request, error)
                  : from->source->read(from->source, request, error))) {
            return reader_blame(from->name, error);
        }
        request.out += request.row_length * frame_snapshot_bytes(frame);
    }
    return true;
}

static void joined_rewind(reader *base) {
    side_by_side *self = (side_by_side *)base;
    for (size_t i = 0; i < self->count; i++) {
        self->parts[i].source->rewind(self->parts[i].source);
    }
}

static void joined_close(reader *base) {
    side_by_side *self = (side_by_side *)base;
    for (size_t i = 0; i < self->count; i++) {
        self->parts[i].source->close(self->parts[i].source);
    }
    free(self);
}

reader *side_by_side_create(size_t most_parts, doa_error *error) {
    reader functions = {joined_next, joined_read, joined_rewind, joined_close, .continuous = false};
    return reader_create(sizeof(side_by_side) + most_parts * sizeof(part), functions, error);
}

void side_by_side_add(reader *base, reader *source, const char *path) {
    side_by_side *self = (side_by_side *)base;
    part *added = &self->parts[self->count++];
    added->source = source;
    snprintf(added->name, sizeof added->name, "%s", basename(path));
    base->continuous |= source->continuous;
}
