#include "daemon/backlog.h"

#include "core/clock.h"

void backlog_push(backlog *self, received_part *part) {
    parcel *fresh = parcel_wrap(self->pool, part, monotonic_ns());
    *(self->newest ? &self->newest->next : &self->oldest) = fresh;
    self->newest = fresh;
}

static void close_oldest(backlog *self) {
    parcel *done = self->oldest;
    self->oldest = done->next;
    self->newest = self->oldest ? self->newest : NULL;
    self->oldest_opened = false;
    parcel_release(self->pool, done);
}

static bool read_oldest(backlog *self, doa_answer *answer) {
    received_part *part = &self->oldest->part;
    bool opening = !self->oldest_opened;
    self->oldest_opened = true;
    if (part->refusal && opening) {
        answer->frame = (doa_frame){0};
        answer->has_header = false;
        error_set(&answer->error, part->refusal_code, "%s", part->refusal);
    }
    if (part->refusal)
        return opening;
    if (opening)
        frame_reader_feed(&self->reader, zmq_msg_data(&part->message), zmq_msg_size(&part->message),
                          part->more_parts);
    return frame_reader_next(&self->reader, answer);
}

bool backlog_next(backlog *self, doa_answer *answer) {
    for (; self->oldest; close_oldest(self))
        if (read_oldest(self, answer)) {
            answer->owner = self->oldest;
            answer->arrival_ns = self->oldest->arrival_ns;
            return true;
        }
    return false;
}

size_t backlog_drop_oldest(backlog *self) {
    doa_answer unwanted;
    size_t frames = 0;
    while (read_oldest(self, &unwanted))
        frames++;
    close_oldest(self);
    return frames;
}
