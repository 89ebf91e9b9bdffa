#include "daemon/parcel.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BUDGET_BYTES = 256 << 20,
    MAX_PARCELS = BUDGET_BYTES / PARCEL_OVERHEAD_BYTES + MAX_SOCKETS + 1,
};

struct parcel_pool {
    atomic_size_t held_bytes;
    atomic_size_t parcels_of_input[MAX_SOCKETS];
    pthread_mutex_t lock; /* of the rest */
    parcel *spare;
    size_t ever_used;
    parcel parcels[MAX_PARCELS];
};

/* In a ring, each header is on a page that this core has not seen. Frames mostly have one size. */
static void prefetch_header(const frame_reader *reader, const doa_frame *frame) {
    enum { FRAMES_AHEAD = 6 };
    size_t ahead = FRAMES_AHEAD * (frame_preamble_bytes(frame) + frame_payload_bytes(frame));
    if (ahead < reader->bytes_left) {
        __builtin_prefetch(reader->next + ahead);
    }
}

bool parcel_read(parcel *self, frame_reader *reader, doa_answer *answer) {
    answer->owner = self;
    answer->arrival_ns = self->arrival_ns;
    if (!self->part.refusal) {
        bool read = frame_reader_next(reader, answer);
        answer->frame.pinned = self->part.pinned;
        if (read && self->part.pinned) {
            prefetch_header(reader, &answer->frame);
        }
        return read;
    }
    answer->frame = (doa_frame){0};
    answer->has_header = false;
    error_set(&answer->error, self->part.refusal_code, "%s", self->part.refusal);
    return true;
}

parcel_pool *parcel_pool_create(void) {
    parcel_pool *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void parcel_pool_destroy(parcel_pool *self) {
    if (!self)
        return;
    for (parcel *spare = self->spare; spare; spare = spare->next)
        if (spare->part.reusable)
            zmq_msg_close(&spare->part.message);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

bool parcel_pool_is_full(const parcel_pool *self) {
    return self->held_bytes >= BUDGET_BYTES;
}

bool parcel_pool_has_room(const parcel_pool *self, size_t input) {
    return !parcel_pool_is_full(self) || self->parcels_of_input[input] == 0;
}

static size_t cost_bytes(const received_part *part) {
    return zmq_msg_size(&part->message) + PARCEL_OVERHEAD_BYTES;
}

parcel *parcel_wrap(parcel_pool *pool, received_part *part, int64_t arrival_ns) {
    pthread_mutex_lock(&pool->lock);
    parcel *self = pool->spare ? pool->spare : &pool->parcels[pool->ever_used++];
    pool->spare = self->next;
    pthread_mutex_unlock(&pool->lock);
    pool->held_bytes += cost_bytes(part);
    pool->parcels_of_input[part->input]++;

    if (self->part.reusable)
        zmq_msg_close(&self->part.message);
    *self = (parcel){.part = *part, .arrival_ns = arrival_ns, .holders = 1};
    zmq_msg_init(&self->part.message);
    zmq_msg_move(&self->part.message, &part->message);
    return self;
}

void parcel_release(parcel_pool *pool, parcel *self) {
    if (--self->holders > 0)
        return;
    size_t bytes = cost_bytes(&self->part);
    size_t input = self->part.input;
    if (!self->part.reusable)
        zmq_msg_close(&self->part.message);
    pthread_mutex_lock(&pool->lock);
    self->next = pool->spare;
    pool->spare = self;
    pthread_mutex_unlock(&pool->lock);
    pool->held_bytes -= bytes;
    pool->parcels_of_input[input]--;
}

void parcel_pool_reuse(parcel_pool *self, zmq_msg_t *message) {
    pthread_mutex_lock(&self->lock);
    if (self->spare && self->spare->part.reusable)
        zmq_msg_move(message, &self->spare->part.message);
    pthread_mutex_unlock(&self->lock);
}
