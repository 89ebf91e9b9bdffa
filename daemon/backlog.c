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

static bool read_oldest(backlog *self, doa_answer *answer, frame_reader *start) {
    received_part *part = &self->oldest->part;
    bool opening = !self->oldest_opened;
    self->oldest_opened = true;
    if (opening && !part->refusal) {
        frame_reader_feed(&self->reader, zmq_msg_data(&part->message), zmq_msg_size(&part->message),
                          part->more_parts);
    }
    if (start) {
        *start = self->reader;
    }
    return (opening || !part->refusal) && parcel_read(self->oldest, &self->reader, answer);
}

bool backlog_next(backlog *self, doa_answer *answer, frame_reader *start) {
    while (self->oldest && !read_oldest(self, answer, start)) {
        close_oldest(self);
    }
    return self->oldest != NULL;
}

void backlog_end_message(backlog *self) {
    if (self->newest && (self->newest != self->oldest || !self->oldest_opened)) {
        self->newest->part.more_parts = false;
    } else if (self->newest) {
        self->reader.more_parts = false;
    } else {
        self->reader = (frame_reader){0};
    }
}

size_t backlog_drop_oldest(backlog *self) {
    doa_answer unwanted;
    size_t frames = 0;
    while (read_oldest(self, &unwanted, NULL)) {
        frames += !poses_absorb(self->poses, &unwanted);
    }
    close_oldest(self);
    return frames;
}
