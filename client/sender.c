/* ZeroMQ borrows each message's buffer, and returns it once a connection has taken the message.
 * That saves a copy, bounds the memory, and shows whether the daemon is there. */
#include "client/sender.h"

#include "client/ipc.h"
#include "client/link.h"
#include "client/ring_writer.h"
#include "core/buffer.h"
#include "proto/frames.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { BUFFERS = 4, BUNDLE_BYTES = 256 << 10, FIRST_RESPONSE_S = 10, RETRY_US = 2000 };
enum { RING_BUNDLE_BYTES = 1 << 20 };

typedef struct {
    work_buffer memory;
    size_t used;
    bool lent;
    sem_t returned;
    _Atomic pthread_t lender;
    bool refused; /* it came back during the send, so it went to nobody */
} buffer;

struct sender {
    daemon_link link;
    size_t bundle_bytes;
    double limit_s, later_limit_s;
    buffer buffers[BUFFERS];
    size_t messages;
    size_t last_bytes; /* of the last frame, until it leaves */
    bool endless;
    ring_writer *ring;    /* with shared memory, which leaves only notices to the buffers */
    uint64_t ring_breaks; /* those before the ring was made */
    uint64_t breaks;      /* of connections, that the user has been told of */
};

size_t sender_max_frame_bytes(const doa_config *config) {
    return config->max_message_bytes - FRAME_PREAMBLE_MAX_BYTES;
}

sender *sender_create(const link_settings *settings, bool endless, doa_error *error) {
    sender *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    self->endless = endless;
    size_t most_bytes = settings->config->max_message_bytes;
    self->bundle_bytes =
        MIN(most_bytes, settings->shared_memory ? RING_BUNDLE_BYTES : BUNDLE_BYTES);
    self->later_limit_s = isnan(settings->timeout_s) ? 0 : settings->timeout_s;
    self->limit_s = isnan(settings->timeout_s) && !endless ? FIRST_RESPONSE_S : self->later_limit_s;
    for (size_t i = 0; i < BUFFERS; i++)
        sem_init(&self->buffers[i].returned, 0, 0);
    if (link_to_input(&self->link, settings, error))
        return self;
    sender_destroy(self);
    return NULL;
}

static bool keep_waiting(sender *self, doa_error *error) {
    error->code = ERROR_NONE;
    return !link_interrupted(&self->link) && link_keep_waiting(&self->link, self->limit_s, error);
}

static bool pause_and_retry(sender *self, doa_error *error) {
    usleep(RETRY_US);
    return keep_waiting(self, error);
}

/* A socket learns of its connections only while it is being called, as here. */
static bool has_peer(const sender *self) {
    zmq_pollitem_t item = {.socket = net_handle(self->link.socket), .events = ZMQ_POLLOUT};
    return zmq_poll(&item, 1, 0) != 0;
}

static void give_back(void *bytes, void *hint) {
    buffer *lent = hint;
    (void)bytes;
    lent->refused = pthread_equal(lent->lender, pthread_self());
    sem_post(&lent->returned);
}

static bool await_return(sender *self, buffer *lent, doa_error *error) {
    while (lent->lent) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += LINK_WAKE_PERIOD_MS * 1000000L;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        lent->lent = sem_timedwait(&lent->returned, &until) != 0;
        if (lent->lent) {
            has_peer(self);
            if (!keep_waiting(self, error)) {
                return false;
            }
        }
    }
    return true;
}

/* Empties the buffer if the socket takes it. A PUB with no subscriber only claims to. */
static bool offer(sender *self, buffer *full, doa_error *error) {
    zmq_msg_t message;
    full->lender = pthread_self();
    if (zmq_msg_init_data(&message, full->memory.data, full->used, give_back, full) != 0)
        return error_no_memory(error);
    int cause = zmq_msg_send(&message, net_handle(self->link.socket), ZMQ_DONTWAIT) < 0 ? errno : 0;
    zmq_msg_close(&message);
    full->lent = sem_trywait(&full->returned) != 0;
    if (full->lent || !full->refused)
        full->used = 0;
    return cause == 0 || cause == EAGAIN || cause == EINTR ||
           error_set(error, ERROR_SYSTEM, "cannot send: %s", zmq_strerror(cause));
}

/* Buffers also come back when the daemon refuses the connection, which leaves no peer. */
static bool await_delivery(sender *self, doa_error *error) {
    for (size_t i = 0; i < BUFFERS; i++)
        if (!await_return(self, &self->buffers[i], error))
            return false;
    if (has_peer(self))
        return true;
    usleep(4 * LINK_WAKE_PERIOD_MS * 1000); /* for the notice that says why */
    return error_set(error, ERROR_SYSTEM, "the daemon at %s ended the connection",
                     net_endpoint(self->link.socket));
}

/* ZeroMQ connects again and goes on, but nothing says how much of the old connection arrived. */
static void note_breaks(sender *self) {
    uint64_t breaks = net_count(self->link.network).connections_lost;
    if (breaks > self->breaks && self->link.settings.note) {
        self->link.settings.note("the connection to %s broke", net_endpoint(self->link.socket));
    }
    self->breaks = breaks;
}

static buffer *open_buffer(sender *self) {
    return &self->buffers[self->messages % BUFFERS];
}

static void *extend_buffer(sender *self, size_t bytes, doa_error *error) {
    buffer *open = open_buffer(self);
    if (!await_return(self, open, error) ||
        !(work_reserve(&open->memory, open->used + bytes) || error_no_memory(error))) {
        return NULL;
    }
    open->used += bytes;
    return (char *)open->memory.data + open->used - bytes;
}

static size_t gathered_bytes(sender *self) {
    return self->ring != NULL ? ring_writer_open_bytes(self->ring) : open_buffer(self)->used;
}

static bool send_buffer(sender *self, doa_error *error) {
    buffer *full = open_buffer(self);
    if (full->used == 0)
        return true;
    self->last_bytes = 0;
    while (full->used > 0)
        if (!offer(self, full, error) || (full->used > 0 && !pause_and_retry(self, error)))
            return false;
    if (self->messages++ == 0 && !await_delivery(self, error))
        return false;
    self->limit_s = self->later_limit_s;
    link_end_wait(&self->link);
    note_breaks(self);
    return true;
}

/* A notice that an interrupted call has left behind goes first. */
bool sender_flush(sender *self, doa_error *error) {
    if (self->ring != NULL && gathered_bytes(self) > 0) {
        void *place =
            send_buffer(self, error) ? extend_buffer(self, sizeof(ring_notice), error) : NULL;
        if (place == NULL) {
            return false;
        }
        *(ring_notice *)place = ring_writer_seal(self->ring);
    }
    return send_buffer(self, error);
}

static bool ring_is_stale(const sender *self) {
    return net_count(self->link.network).connections_lost != self->ring_breaks ||
           ring_writer_is_orphaned(self->ring);
}

/* Notices may be lost with a connection, and their slots with them, so a new one gets a new ring.
 */
static bool join_ring(sender *self, doa_error *error) {
    if (self->ring != NULL && gathered_bytes(self) == 0 && ring_is_stale(self)) {
        ring_writer_destroy(self->ring);
        self->ring = NULL;
    }
    if (self->ring == NULL) {
        self->ring_breaks = net_count(self->link.network).connections_lost;
        self->ring = ring_writer_create(ring_bytes_for(self->link.settings.config), error);
    }
    while (self->ring != NULL && !ring_writer_join(self->ring, net_endpoint(self->link.socket),
                                                   LINK_WAKE_PERIOD_MS, error)) {
        if (error->code != ERROR_NONE || !pause_and_retry(self, error)) {
            return false;
        }
    }
    return self->ring != NULL;
}

static void *extend_ring(sender *self, size_t bytes, doa_error *error) {
    while (join_ring(self, error)) {
        void *place = ring_writer_extend(self->ring, bytes);
        if (place != NULL || !sender_flush(self, error)) {
            return place;
        }
        if (ring_writer_await(self->ring, LINK_WAKE_PERIOD_MS) && !keep_waiting(self, error)) {
            return NULL;
        }
    }
    return NULL;
}

void *sender_add(sender *self, const doa_frame *frame, doa_error *error) {
    size_t bytes = frame_preamble_bytes(frame) + frame_payload_bytes(frame);
    const link_settings *settings = &self->link.settings;
    if (bytes > settings->config->max_message_bytes) {
        error_set(error, ERROR_TOO_LARGE, "the frame has %zu bytes, and max_message_bytes is %u",
                  bytes, settings->config->max_message_bytes);
        return NULL;
    }
    if (gathered_bytes(self) + bytes > self->bundle_bytes && !sender_flush(self, error)) {
        return NULL;
    }
    uint8_t *header = (settings->shared_memory ? extend_ring : extend_buffer)(self, bytes, error);
    if (header == NULL) {
        return NULL;
    }
    self->last_bytes = bytes;
    return header + frame_write_header(frame, header);
}

bool sender_retract(sender *self) {
    size_t bytes = gathered_bytes(self) > 0 ? self->last_bytes : 0;
    if (self->ring != NULL) {
        ring_writer_shorten(self->ring, bytes);
    } else {
        open_buffer(self)->used -= bytes;
    }
    self->last_bytes = 0;
    return bytes > 0;
}

bool sender_finish(sender *self, doa_error *error) {
    if (!sender_flush(self, error) || (self->messages > 0 && !await_delivery(self, error)))
        return false;
    ipc_hold hold;
    ipc_take_hold(&hold, net_endpoint(self->link.socket));
    bool read = true;
    while (read && ipc_is_unread(&hold))
        read = pause_and_retry(self, error);
    note_breaks(self);
    /* No message is queued any more, so this waits only for the tail of the last one. */
    link_close(&self->link, read ? -1 : 0);
    while (read && ipc_is_unread(&hold) && !link_interrupted(&self->link))
        usleep(RETRY_US);
    ipc_let_go(&hold);
    return read && (self->endless || self->breaks == 0 ||
                    error_set(error, ERROR_SYSTEM,
                              "frames may have been lost, since the daemon went away while they "
                              "were sent; its log has their count"));
}

void sender_destroy(sender *self) {
    if (!self)
        return;
    link_close(&self->link, 0);
    ring_writer_destroy(self->ring);
    for (size_t i = 0; i < BUFFERS; i++) {
        free(self->buffers[i].memory.data);
        sem_destroy(&self->buffers[i].returned);
    }
    free(self);
}
