#include "daemon/inputs.h"

#include "daemon/raw.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *endpoint;
    net_socket *socket;
    raw_stream *raw; /* NULL where messages have headers */
    bool dry;
} input;

struct inputs {
    parcel_pool *pool;
    size_t count;
    input list[MAX_SOCKETS];
    struct pollfd bells[MAX_SOCKETS];
    size_t turn;
    bool mid_message;
};

inputs *inputs_create(parcel_pool *pool) {
    inputs *self = calloc(1, sizeof *self);
    if (self)
        self->pool = pool;
    return self;
}

static void destroy_streams(input *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        raw_destroy(list[i].raw);
}

void inputs_destroy(inputs *self) {
    if (self)
        destroy_streams(self->list, self->count);
    free(self);
}

static input *find_raw(inputs *self, const char *endpoint) {
    for (input *old = self->list; old < self->list + self->count; old++)
        if (old->raw && strcmp(old->endpoint, endpoint) == 0)
            return old;
    return NULL;
}

/* A raw stream has no headers to find its place by, so the place outlasts a reload. */
static void resume_stream(inputs *self, input *fresh, const config_socket *settings) {
    input *old = find_raw(self, settings->endpoint);
    if (old) {
        raw_destroy(fresh->raw);
        fresh->raw = old->raw;
        old->raw = NULL;
    }
    raw_configure(fresh->raw, settings);
}

bool inputs_attach(inputs *self, const doa_config *config, net_socket *const *opened,
                   doa_error *error) {
    inputs next = {.pool = self->pool, .count = config->input_count};
    for (size_t i = 0; i < next.count; i++) {
        next.list[i] = (input){.endpoint = config->inputs[i].endpoint, .socket = opened[i]};
        next.bells[i].events = POLLIN;
        size_t size = sizeof next.bells[i].fd;
        zmq_getsockopt(net_handle(opened[i]), ZMQ_FD, &next.bells[i].fd, &size);
        if (config->inputs[i].raw.array && !(next.list[i].raw = raw_create(self->pool))) {
            destroy_streams(next.list, i);
            return error_no_memory(error);
        }
    }
    for (size_t i = 0; i < next.count; i++)
        if (next.list[i].raw)
            resume_stream(self, &next.list[i], &config->inputs[i]);
    destroy_streams(self->list, self->count);
    *self = next;
    return true;
}

bool inputs_receive_from(inputs *self, size_t index, received_part *part) {
    input *from = &self->list[index];
    void *handle = net_handle(from->socket);
    *part = (received_part){0};
    zmq_msg_init(&part->message);
    if (from->raw)
        return raw_receive(from->raw, handle, part);
    if (zmq_msg_recv(&part->message, handle, ZMQ_DONTWAIT) < 0)
        return false;
    part->more_parts = zmq_msg_more(&part->message);
    return true;
}

bool inputs_receive(inputs *self, received_part *part) {
    for (size_t tried = 0; tried < self->count; tried++) {
        if (!self->mid_message && ++self->turn >= self->count)
            self->turn = 0;
        input *from = &self->list[self->turn];
        if (!from->dry && inputs_receive_from(self, self->turn, part)) {
            self->mid_message = part->more_parts;
            return true;
        }
        from->dry = !self->mid_message;
    }
    return false;
}

/* A socket's descriptor rings only for what arrives after a read has found nothing. Polling it
 * directly saves the several system calls of zmq_poll on each frame. */
bool inputs_poll(inputs *self, int timeout_ms) {
    size_t dry = 0;
    for (size_t i = 0; i < self->count; i++) {
        self->list[i].dry &= !net_revive(self->list[i].socket);
        dry += self->list[i].dry;
    }
    if (dry == 0)
        return true;
    int rung = poll(self->bells, self->count, dry == self->count ? timeout_ms : 0);
    for (size_t i = 0; i < self->count; i++)
        self->list[i].dry &= rung >= 0 && !self->bells[i].revents;
    return rung != 0 || dry < self->count;
}

bool inputs_mid_message(const inputs *self) {
    return self->mid_message;
}
