#include "daemon/inputs.h"

#include "core/clock.h"
#include "daemon/raw.h"
#include "daemon/ring_door.h"
#include "daemon/units.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A queue that was full fills again from the kernel's buffers, and a sender may never pause. */
enum { REFILL_MS = 50, LONGEST_DISCARD_MS = 500 };

typedef struct {
    const char *endpoint;
    net_socket *socket;
    raw_stream *raw; /* NULL where messages have headers */
    int bell;
    bool dry;
    bool takes_notices;
    bool in_message; /* the last part had more behind it */
} input;

struct inputs {
    parcel_pool *pool;
    rings *shared;
    ring_door *door;
    size_t count;
    input list[MAX_SOCKETS];
    int alarm; /* an eventfd */
    bool blocks;
    size_t turn;
    bool mid_message;
};

inputs *inputs_create(parcel_pool *pool, doa_error *error) {
    inputs *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    self->pool = pool;
    self->shared = rings_create();
    self->door = ring_door_create(self->shared);
    self->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (self->alarm < 0) {
        error_set(error, ERROR_SYSTEM, "cannot make an eventfd: %m");
    } else if ((self->shared && self->door) || error_no_memory(error)) {
        return self;
    }
    inputs_destroy(self);
    return NULL;
}

static void destroy_streams(input *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        raw_destroy(list[i].raw);
}

void inputs_destroy(inputs *self) {
    if (self) {
        destroy_streams(self->list, self->count);
        ring_door_destroy(self->door);
        rings_destroy(self->shared);
        close(self->alarm);
    }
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
                   const engine *solver, doa_error *error) {
    inputs next = {.pool = self->pool,
                   .shared = self->shared,
                   .door = self->door,
                   .alarm = self->alarm,
                   .blocks = config->overload == OVERLOAD_BLOCK,
                   .count = config->input_count};
    for (size_t i = 0; i < next.count; i++) {
        next.list[i] = (input){.endpoint = config->inputs[i].endpoint,
                               .socket = opened[i],
                               .takes_notices = ring_suits_input(&config->inputs[i])};
        size_t size = sizeof next.list[i].bell;
        zmq_getsockopt(net_handle(opened[i]), ZMQ_FD, &next.list[i].bell, &size);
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
    rings_configure(self->shared, config, solver);
    ring_door_switch(self->door, config);
    return true;
}

bool inputs_receive_from(inputs *self, size_t index, received_part *part) {
    input *from = &self->list[index];
    void *handle = net_handle(from->socket);
    *part = (received_part){.input = index};
    zmq_msg_init(&part->message);
    if (from->raw)
        return raw_receive(from->raw, handle, part);
    if (zmq_msg_recv(&part->message, handle, ZMQ_DONTWAIT) < 0)
        return false;
    part->more_parts = zmq_msg_more(&part->message);
    if (from->takes_notices && !from->in_message && !part->more_parts) {
        rings_redeem(self->shared, part);
    }
    from->in_message = part->more_parts;
    return true;
}

size_t inputs_discard(inputs *self, size_t index) {
    zmq_pollitem_t more = {.socket = net_handle(self->list[index].socket), .events = ZMQ_POLLIN};
    int64_t until_ns = monotonic_ns() + LONGEST_DISCARD_MS * NS_PER_MS;
    frame_reader reader = {0};
    size_t frames = 0;
    while (monotonic_ns() < until_ns) {
        received_part part;
        if (inputs_receive_from(self, index, &part)) {
            frame_reader_feed(&reader, zmq_msg_data(&part.message), zmq_msg_size(&part.message),
                              part.more_parts);
            for (doa_answer unwanted; frame_reader_next(&reader, &unwanted);) {
                frames += unwanted.frame.kind != FRAME_POSE;
            }
            zmq_msg_close(&part.message);
        } else if (frames == 0 || zmq_poll(&more, 1, REFILL_MS) <= 0) {
            break;
        }
    }
    return frames;
}

static bool may_receive(const inputs *self, size_t index) {
    return (!self->mid_message || index == self->turn) &&
           (!self->blocks || parcel_pool_has_room(self->pool, index));
}

bool inputs_receive(inputs *self, received_part *part) {
    for (size_t tried = 0; tried < self->count; tried++) {
        if (!self->mid_message && ++self->turn >= self->count)
            self->turn = 0;
        input *from = &self->list[self->turn];
        if (from->dry || !may_receive(self, self->turn)) {
            continue;
        }
        if (inputs_receive_from(self, self->turn, part)) {
            self->mid_message = part->more_parts;
            return true;
        }
        from->dry = !self->mid_message;
    }
    return false;
}

/* The alarm goes behind the `count` descriptors. False where a signal came. */
static bool poll_with_alarm(inputs *self, struct pollfd *bells, size_t count, int timeout_ms) {
    bells[count] = (struct pollfd){self->alarm, POLLIN, 0};
    bool polled = poll(bells, count + 1, timeout_ms) >= 0;
    if (bells[count].revents) {
        eventfd_read(self->alarm, &(eventfd_t){0});
    }
    return polled;
}

/* A socket's descriptor rings only for what arrives after a read has found nothing. Polling it
 * directly saves the several system calls of zmq_poll on each frame. */
bool inputs_poll(inputs *self, int timeout_ms) {
    struct pollfd bells[MAX_SOCKETS + 1];
    bool ready = false, any_dry = false;
    for (size_t i = 0; i < self->count; i++) {
        input *from = &self->list[i];
        from->dry &= !net_revive(from->socket);
        bells[i] = (struct pollfd){from->dry ? from->bell : -1, POLLIN, 0};
        ready |= !from->dry && may_receive(self, i);
        any_dry |= from->dry;
    }
    if (ready && !any_dry) {
        return true;
    }
    bool polled = poll_with_alarm(self, bells, self->count, ready ? 0 : timeout_ms);
    for (size_t i = 0; i < self->count; i++) {
        input *from = &self->list[i];
        bool rang = !polled || bells[i].revents;
        ready |= rang;
        from->dry &= !rang;
        if (from->dry && from->raw) {
            raw_note_silence(from->raw);
        }
    }
    return ready;
}

void inputs_sleep(inputs *self, int timeout_ms) {
    poll_with_alarm(self, &(struct pollfd){0}, 0, timeout_ms);
}

void inputs_wake(inputs *self) {
    eventfd_write(self->alarm, 1);
}

bool inputs_are_empty(const inputs *self) {
    size_t dry = 0;
    for (size_t i = 0; i < self->count; i++) {
        dry += self->list[i].dry;
    }
    return dry == self->count;
}

bool inputs_mid_message(const inputs *self) {
    return self->mid_message;
}
