#include "daemon/outputs.h"

#include "core/clock.h"
#include "daemon/log.h"
#include "daemon/mailbag.h"
#include "daemon/units.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A reader that merely sets the pace makes room again much sooner than HELD_BACK_MS. */
enum { WAIT_SLICE_MS = 50, HELD_BACK_MS = 500 };

typedef struct {
    net_socket *socket;
    bool waits, publishes; /* neither, for an output of spectra */
    config_encoding encoding;
    bool given_up;
    _Atomic int64_t give_up_ns;
    _Atomic int64_t waiting_since_ns; /* NEVER while it does not wait */
} output;

struct outputs {
    tally *counts;
    size_t count;
    output list[MAX_SOCKETS];
    bool encoding_used[ENCODING_BINARY + 1];
    pthread_mutex_t pub_lock; /* status and answers share the pub sockets */
    mailbag bag;
};

outputs *outputs_create(tally *counts, doa_error *error) {
    outputs *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    self->counts = counts;
    pthread_mutex_init(&self->pub_lock, NULL);
    return self;
}

void outputs_destroy(outputs *self) {
    if (self)
        pthread_mutex_destroy(&self->pub_lock);
    free(self);
}

static void refuse_when_full(const output *to, int refuses) {
    zmq_setsockopt(net_handle(to->socket), ZMQ_XPUB_NODROP, &refuses, sizeof refuses);
}

void outputs_attach(outputs *self, const doa_config *config, net_socket *const *opened) {
    self->count = config->output_count;
    memset(self->encoding_used, 0, sizeof self->encoding_used);
    for (size_t i = 0; i < self->count; i++) {
        const config_socket *settings = &config->outputs[i];
        bool for_answers = settings->spectrum_hz == 0;
        self->list[i] = (output){.socket = opened[i],
                                 .waits = settings->type == SOCKET_PUSH,
                                 .publishes = settings->type == SOCKET_PUB && for_answers,
                                 .encoding = settings->encoding,
                                 .give_up_ns = NEVER,
                                 .waiting_since_ns = NEVER};
        if (self->list[i].publishes) {
            refuse_when_full(&self->list[i], true);
        }
        self->encoding_used[settings->encoding] |= for_answers;
    }
}

/* Where the reader leaves between the two parts, ZeroMQ takes the first one back. */
static bool try_send(const output *to, const letter *message) {
    void *handle = net_handle(to->socket);
    return zmq_send(handle, message->topic, message->topic_bytes, ZMQ_DONTWAIT | ZMQ_SNDMORE) >=
               0 &&
           zmq_send(handle, message->body, message->body_bytes, ZMQ_DONTWAIT) >= 0;
}

static bool wait_and_send(outputs *self, output *to, const letter *message) {
    zmq_pollitem_t room = {.socket = net_handle(to->socket), .events = ZMQ_POLLOUT};
    int64_t now_ns = monotonic_ns();
    to->waiting_since_ns = now_ns;
    bool sent = false;
    while (!sent && now_ns < to->give_up_ns) {
        net_revive(to->socket);
        zmq_poll(&room, 1, WAIT_SLICE_MS);
        sent = try_send(to, message);
        int64_t before_ns = now_ns;
        now_ns = monotonic_ns();
        self->counts->held_back_ns += now_ns - before_ns;
    }
    to->waiting_since_ns = NEVER;
    to->given_up = !sent;
    if (!sent)
        log_line(LOG_ERR, "gave up on the reader of %s, and dropped its answers",
                 net_endpoint(to->socket));
    return sent;
}

/* Returns how many answers went out. */
static size_t push(outputs *self, output *to, const letter *letters, size_t count) {
    size_t answers = 0;
    for (size_t i = 0; i < count && !to->given_up; i++)
        if (try_send(to, &letters[i]) || wait_and_send(self, to, &letters[i]))
            answers += letters[i].answers;
    return answers;
}

/* ZeroMQ leaves the subscriber out until its queue is half empty, and does not say for how many
 * messages. So only the overflow can be counted. */
static void skip_full_subscribers(outputs *self, const output *to, const letter *message) {
    static log_ration ration;
    refuse_when_full(to, false);
    try_send(to, message);
    refuse_when_full(to, true);
    self->counts->subscriber_overflows++;
    if (log_allows(&ration)) {
        log_line(LOG_WARNING, "%s: a subscriber is too slow, and misses answers",
                 net_endpoint(to->socket));
    }
}

static void publish(outputs *self, output *to, const letter *letters, size_t count) {
    pthread_mutex_lock(&self->pub_lock);
    net_revive(to->socket);
    for (size_t i = 0; i < count; i++) {
        if (!try_send(to, &letters[i]) && errno == EAGAIN) {
            skip_full_subscribers(self, to, &letters[i]);
        }
    }
    pthread_mutex_unlock(&self->pub_lock);
}

/* Returns how many of the bag's answers every push output took. */
static size_t send_bag(outputs *self, config_encoding encoding, size_t packed) {
    const mailbag *bag = &self->bag;
    for (output *to = self->list; to < self->list + self->count; to++)
        if (to->encoding == encoding && to->publishes)
            publish(self, to, bag->letters, bag->count);
    for (output *to = self->list; to < self->list + self->count; to++)
        if (to->encoding == encoding && to->waits) {
            size_t taken = push(self, to, bag->letters, bag->count);
            packed = taken < packed ? taken : packed;
        }
    return packed;
}

static size_t send_encoded(outputs *self, config_encoding encoding, const doa_answer *answers,
                           size_t count) {
    size_t sent = 0;
    for (size_t done = 0, packed; done < count; done += packed) {
        packed = mailbag_pack(&self->bag, encoding, answers + done, count - done);
        sent += send_bag(self, encoding, packed);
    }
    return sent;
}

bool outputs_deliver(outputs *self, const doa_answer *answers, size_t count) {
    size_t sent = count;
    for (config_encoding encoding = ENCODING_JSON; encoding <= ENCODING_BINARY; encoding++)
        if (self->encoding_used[encoding]) {
            size_t taken = send_encoded(self, encoding, answers, count);
            sent = taken < sent ? taken : sent;
        }
    tally_add_answers(self->counts, answers, sent);
    if (sent < count)
        self->counts->dropped += count - sent;
    return sent == count;
}

void outputs_publish(outputs *self, const char *topic, const char *body) {
    letter message = {topic, body, strlen(topic), strlen(body), 0};
    for (output *to = self->list; to < self->list + self->count; to++)
        if (to->publishes)
            publish(self, to, &message, 1);
}

void outputs_give_up_at(outputs *self, size_t index, int64_t deadline_ns) {
    self->list[index].give_up_ns = deadline_ns;
}

const char *outputs_holding_back(const outputs *self) {
    int64_t long_ago_ns = monotonic_ns() - HELD_BACK_MS * NS_PER_MS;
    for (const output *to = self->list; to < self->list + self->count; to++)
        if (to->waiting_since_ns < long_ago_ns)
            return net_endpoint(to->socket);
    return NULL;
}
