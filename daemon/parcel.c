#include "daemon/parcel.h"

#include "daemon/budget.h"

#include <stdlib.h>

enum {
    BUDGET_BYTES = 256 << 20,
    /* A small part can keep one of ZeroMQ's receive buffers alive. */
    OVERHEAD_BYTES = 8 << 10,
    MAX_PARCELS = BUDGET_BYTES / OVERHEAD_BYTES + 1,
};

struct parcel_pool {
    budget held;
    pthread_mutex_t lock; /* of the rest */
    parcel *spare;
    size_t ever_used;
    parcel parcels[MAX_PARCELS];
};

parcel_pool *parcel_pool_create(void) {
    parcel_pool *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    pthread_mutex_init(&self->lock, NULL);
    self->held = (budget)BUDGET_OF(BUDGET_BYTES);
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
    return budget_is_spent(&self->held);
}

void parcel_pool_wait(parcel_pool *self) {
    budget_wait(&self->held);
}

static size_t cost_bytes(const received_part *part) {
    return zmq_msg_size(&part->message) + OVERHEAD_BYTES;
}

parcel *parcel_wrap(parcel_pool *pool, received_part *part, int64_t arrival_ns) {
    pthread_mutex_lock(&pool->lock);
    parcel *self = pool->spare ? pool->spare : &pool->parcels[pool->ever_used++];
    pool->spare = self->next;
    pthread_mutex_unlock(&pool->lock);
    budget_spend(&pool->held, cost_bytes(part));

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
    if (!self->part.reusable)
        zmq_msg_close(&self->part.message);
    pthread_mutex_lock(&pool->lock);
    self->next = pool->spare;
    pool->spare = self;
    pthread_mutex_unlock(&pool->lock);
    budget_refund(&pool->held, bytes);
}

void parcel_pool_reuse(parcel_pool *self, zmq_msg_t *message) {
    pthread_mutex_lock(&self->lock);
    if (self->spare && self->spare->part.reusable)
        zmq_msg_move(message, &self->spare->part.message);
    pthread_mutex_unlock(&self->lock);
}
