#include "daemon/rings.h"

#include "core/clock.h"
#include "dsp/backend.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Bounds what senders can have a GPU lock in memory. The first ring always fits. */
static const size_t MOST_MAPPED_BYTES = (size_t)4 << 30;
/* A dead sender's last notices may wait behind a slow reader, or may never have been sent. */
static const double ABANDONED_PATIENCE_S = 60;

typedef struct {
    ring *lender;
    atomic_bool out;
} loan;

struct ring {
    ring_control *control;
    size_t bytes; /* behind the control */
    uint8_t token[RING_TOKEN_BYTES];
    const device_ops *pinned_by; /* NULL where it is not pinned */
    uint32_t device;
    int64_t abandoned_ns; /* 0 while its sender is there */
    atomic_size_t loans_out;
    loan loans[RING_SLOTS];
};

struct rings {
    pthread_mutex_t lock;
    size_t count;
    ring *list[MAX_RINGS];
    size_t largest_ring, largest_message;
    const device_ops *gpu;
    uint32_t device;
};

rings *rings_create(void) {
    rings *self = calloc(1, sizeof *self);
    if (self != NULL) {
        pthread_mutex_init(&self->lock, NULL);
    }
    return self;
}

static void unmap(ring *self) {
    if (self->pinned_by != NULL) {
        self->pinned_by->unpin(self->device, self->control + 1);
    }
    munmap(self->control, sizeof(ring_control) + self->bytes);
    free(self);
}

void rings_destroy(rings *self) {
    if (self == NULL) {
        return;
    }
    for (size_t i = 0; i < self->count; i++) {
        unmap(self->list[i]);
    }
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void rings_configure(rings *self, const doa_config *config, const engine *solver) {
    pthread_mutex_lock(&self->lock);
    self->largest_ring = ring_bytes_for(config);
    self->largest_message = config->max_message_bytes;
    self->gpu = engine_device(solver);
    self->device = config->device;
    pthread_mutex_unlock(&self->lock);
}

/* Takes as long for every guess. */
static bool is_token(const ring *candidate, const uint8_t *token) {
    uint8_t difference = 0;
    for (size_t i = 0; i < RING_TOKEN_BYTES; i++) {
        difference |= candidate->token[i] ^ token[i];
    }
    return difference == 0;
}

static void give_back(void *message, void *hint) {
    (void)message;
    loan *returned = hint;
    ring *lender = returned->lender;
    returned->out = false;
    ring_free_slot(lender->control, (uint32_t)(returned - lender->loans));
    lender->loans_out--;
}

/* Returns why not, or NULL. */
static const char *borrow(rings *self, const ring_notice *notice, received_part *part) {
    ring *lender = NULL;
    for (size_t i = 0; lender == NULL && i < self->count; i++) {
        lender = is_token(self->list[i], notice->token) ? self->list[i] : NULL;
    }
    if (lender == NULL) {
        return "the notice names no shared memory that this daemon has";
    }
    if (notice->slot >= RING_SLOTS || atomic_exchange(&lender->loans[notice->slot].out, true)) {
        return "the notice names a slot that does not exist, or that is still in use";
    }
    loan *lent = &lender->loans[notice->slot];
    lent->lender = lender;
    lender->loans_out++;
    const char *refusal = NULL;
    if (notice->offset > lender->bytes || notice->bytes > lender->bytes - notice->offset) {
        refusal = "the notice reaches outside its shared memory";
    } else if (notice->bytes > self->largest_message) {
        refusal = "the notice names more than max_message_bytes";
    } else if (zmq_msg_init_data(&part->message, (char *)(lender->control + 1) + notice->offset,
                                 notice->bytes, give_back, lent) != 0) {
        zmq_msg_init(&part->message);
        refusal = "there is no memory to take the notice in";
    }
    if (refusal != NULL) {
        give_back(NULL, lent);
    }
    part->pinned = lender->pinned_by != NULL;
    return refusal;
}

void rings_redeem(rings *self, received_part *part) {
    ring_notice notice;
    const void *bytes = zmq_msg_data(&part->message);
    if (zmq_msg_size(&part->message) != sizeof notice ||
        memcmp(bytes, RING_NOTICE_MAGIC, sizeof notice.magic) != 0) {
        return;
    }
    memcpy(&notice, bytes, sizeof notice);
    zmq_msg_close(&part->message);
    zmq_msg_init(&part->message);
    pthread_mutex_lock(&self->lock);
    part->refusal = borrow(self, &notice, part);
    pthread_mutex_unlock(&self->lock);
    part->refusal_code = part->refusal != NULL ? ERROR_BAD_NOTICE : ERROR_NONE;
}

static bool awaits_notices(const ring *self) {
    for (size_t slot = 0; slot < RING_SLOTS; slot++) {
        if (self->control->slots[slot] != SLOT_FREE) {
            return true;
        }
    }
    return false;
}

static bool is_spent(const ring *self, double patience_s) {
    return self->abandoned_ns != 0 && self->loans_out == 0 &&
           (seconds_since(self->abandoned_ns) >= patience_s || !awaits_notices(self));
}

static bool sweep(rings *self, double patience_s) {
    bool remains = false;
    for (size_t i = self->count; i-- > 0;) {
        ring *candidate = self->list[i];
        pthread_mutex_lock(&self->lock);
        bool spent = is_spent(candidate, patience_s);
        if (spent) {
            self->list[i] = self->list[--self->count];
        }
        pthread_mutex_unlock(&self->lock);
        remains |= !spent && candidate->abandoned_ns != 0;
        if (spent) {
            unmap(candidate);
        }
    }
    return remains;
}

bool rings_sweep(rings *self) {
    return sweep(self, ABANDONED_PATIENCE_S);
}

void ring_abandon(ring *left) {
    left->abandoned_ns = monotonic_ns();
}

static bool has_room(const rings *self, size_t bytes) {
    for (size_t i = 0; i < self->count; i++) {
        bytes += self->list[i]->bytes;
    }
    return self->count == 0 || (self->count < MAX_RINGS && bytes <= MOST_MAPPED_BYTES);
}

/* Reading a file that has shrunk, or a huge page that was punched out, would end the daemon. */
static const char *judge(rings *self, int memory, size_t largest, size_t *bytes) {
    struct statfs system;
    struct stat file;
    int seals = fcntl(memory, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(memory, &system) != 0 ||
        system.f_type != TMPFS_MAGIC || fstat(memory, &file) != 0) {
        return "it must be a memfd of ordinary pages that is sealed against shrinking";
    }
    *bytes = (size_t)file.st_size - sizeof(ring_control);
    if ((size_t)file.st_size <= sizeof(ring_control) || *bytes > largest) {
        return "its size does not suit this daemon's max_message_bytes";
    }
    if (!has_room(self, *bytes)) {
        sweep(self, 0);
    }
    return has_room(self, *bytes) ? NULL : "too many senders share memory with it already";
}

static ring *map(int memory, size_t bytes) {
    ring *fresh = calloc(1, sizeof *fresh);
    if (fresh == NULL || getrandom(fresh->token, sizeof fresh->token, 0) != sizeof fresh->token ||
        (fresh->control = mmap(NULL, sizeof(ring_control) + bytes, PROT_READ | PROT_WRITE,
                               MAP_SHARED, memory, 0)) == MAP_FAILED) {
        free(fresh);
        return NULL;
    }
    fresh->bytes = bytes;
    return fresh;
}

ring *rings_admit(rings *self, int memory, ring_reply *reply) {
    pthread_mutex_lock(&self->lock);
    size_t largest = self->largest_ring;
    const device_ops *gpu = self->gpu;
    uint32_t device = self->device;
    pthread_mutex_unlock(&self->lock);

    size_t bytes = 0;
    const char *refusal = judge(self, memory, largest, &bytes);
    ring *fresh = refusal == NULL ? map(memory, bytes) : NULL;
    if (fresh == NULL) {
        snprintf(reply->refusal, sizeof reply->refusal, "%s",
                 refusal != NULL ? refusal : "it cannot be mapped for reading and writing");
        return NULL;
    }
    fresh->device = device;
    fresh->pinned_by = gpu != NULL && gpu->pin(device, fresh->control + 1, bytes) ? gpu : NULL;
    memcpy(reply->token, fresh->token, sizeof reply->token);
    pthread_mutex_lock(&self->lock);
    self->list[self->count++] = fresh;
    pthread_mutex_unlock(&self->lock);
    return fresh;
}
