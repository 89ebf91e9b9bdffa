#include "daemon/ring_door.h"

#include "core/clock.h"
#include "daemon/log.h"
#include "net/net.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { MAX_CALLERS = 2 * MAX_RINGS, SWEEP_PERIOD_MS = 100, OFFER_PATIENCE_S = 2 };

typedef struct {
    int descriptor;
    struct sockaddr_un address;
} listener;

/* A sender keeps its connection for as long as it uses the ring. */
typedef struct {
    int descriptor;
    ring *memory; /* NULL until its offer is in */
    int64_t arrival_ns;
} caller;

/* The thread has it all to itself while it runs. */
struct ring_door {
    rings *table;
    pthread_t thread;
    int alarm; /* an eventfd that ends the thread; -1 while there is none */
    size_t listener_count, caller_count;
    listener listeners[MAX_SOCKETS];
    caller callers[MAX_CALLERS];
};

/* Returns the descriptor that was offered, or -1. The kernel closes any that do not fit. */
static int receive_offer(int connection, uint8_t *version) {
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))];
    struct msghdr offer = {.msg_iov = &(struct iovec){version, 1},
                           .msg_iovlen = 1,
                           .msg_control = rights,
                           .msg_controllen = CMSG_LEN(sizeof(int))};
    int memory = -1;
    const struct cmsghdr *header =
        recvmsg(connection, &offer, MSG_CMSG_CLOEXEC) == 1 ? CMSG_FIRSTHDR(&offer) : NULL;
    if (header != NULL && header->cmsg_type == SCM_RIGHTS) {
        memcpy(&memory, CMSG_DATA(header), sizeof memory);
    }
    return memory;
}

static bool hear_offer(ring_door *self, caller *from) {
    static log_ration ration;
    uint8_t version = 0;
    int memory = receive_offer(from->descriptor, &version);
    if (memory < 0) {
        return false;
    }
    ring_reply reply = {0};
    if (version == RING_VERSION) {
        from->memory = rings_admit(self->table, memory, &reply);
    } else {
        strcpy(reply.refusal, "this daemon does not know that version of the ring");
    }
    close(memory);
    if (from->memory == NULL && log_allows(&ration)) {
        log_line(LOG_WARNING, "refused a sender's shared memory: %s", reply.refusal);
    }
    return send(from->descriptor, &reply, sizeof reply, MSG_NOSIGNAL) == sizeof reply &&
           from->memory != NULL;
}

static void dismiss(ring_door *self, caller *leaving) {
    if (leaving->memory != NULL) {
        ring_abandon(leaving->memory);
    }
    close(leaving->descriptor);
    *leaving = self->callers[--self->caller_count];
}

/* Returns whether one has yet to make its offer. */
static bool serve_callers(ring_door *self, const struct pollfd *bells) {
    bool awaited = false;
    for (size_t i = self->caller_count; i-- > 0;) {
        caller *one = &self->callers[i];
        bool stays = bells[i].revents != 0
                         ? one->memory == NULL && hear_offer(self, one)
                         : one->memory != NULL || seconds_since(one->arrival_ns) < OFFER_PATIENCE_S;
        awaited |= stays && one->memory == NULL;
        if (!stays) {
            dismiss(self, one);
        }
    }
    return awaited;
}

static void let_in(ring_door *self, int from) {
    int connection = accept4(from, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0) {
        usleep(SWEEP_PERIOD_MS * 1000); /* out of descriptors, it would spin */
    } else if (self->caller_count == MAX_CALLERS || connection >= net_descriptor_ceiling()) {
        close(connection);
    } else {
        self->callers[self->caller_count++] = (caller){connection, NULL, monotonic_ns()};
    }
}

static void *serve(void *argument) {
    ring_door *self = argument;
    struct pollfd bells[1 + MAX_SOCKETS + MAX_CALLERS] = {{self->alarm, POLLIN, 0}};
    struct pollfd *of_listeners = bells + 1;
    struct pollfd *of_callers = of_listeners + self->listener_count;
    for (bool unfinished = true; bells->revents == 0;) {
        for (size_t i = 0; i < self->listener_count; i++) {
            of_listeners[i] = (struct pollfd){self->listeners[i].descriptor, POLLIN, 0};
        }
        for (size_t i = 0; i < self->caller_count; i++) {
            of_callers[i] = (struct pollfd){self->callers[i].descriptor, POLLIN, 0};
        }
        poll(bells, of_callers + self->caller_count - bells, unfinished ? SWEEP_PERIOD_MS : -1);
        unfinished = serve_callers(self, of_callers);
        unfinished |= rings_sweep(self->table);
        for (size_t i = 0; i < self->listener_count; i++) {
            if (of_listeners[i].revents != 0) {
                let_in(self, self->listeners[i].descriptor);
                unfinished = true;
            }
        }
    }
    return NULL;
}

ring_door *ring_door_create(rings *table) {
    ring_door *self = calloc(1, sizeof *self);
    if (self != NULL) {
        self->table = table;
        self->alarm = -1;
    }
    return self;
}

/* A sender whose offer is cut off makes it again. */
static void stop_listening(ring_door *self) {
    if (self->alarm >= 0) {
        eventfd_write(self->alarm, 1);
        pthread_join(self->thread, NULL);
        close(self->alarm);
        self->alarm = -1;
    }
    while (self->listener_count > 0) {
        const listener *last = &self->listeners[--self->listener_count];
        if (last->address.sun_path[0] != '\0') {
            unlink(last->address.sun_path);
        }
        close(last->descriptor);
    }
}

/* The umask gives the socket the same permissions as its input. */
static void listen_beside(ring_door *self, const char *endpoint) {
    listener *fresh = &self->listeners[self->listener_count];
    socklen_t length = ring_address(endpoint, &fresh->address);
    errno = length == 0 ? ENAMETOOLONG : net_clear_path(fresh->address.sun_path);
    fresh->descriptor =
        errno == 0 ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
    if (fresh->descriptor >= 0 &&
        bind(fresh->descriptor, (struct sockaddr *)&fresh->address, length) == 0 &&
        listen(fresh->descriptor, MAX_CALLERS) == 0) {
        self->listener_count++;
        return;
    }
    log_line(LOG_WARNING,
             "%s takes no shared memory, as %s" RING_SOCKET_SUFFIX " cannot be bound: %m", endpoint,
             endpoint);
    if (fresh->descriptor >= 0) {
        close(fresh->descriptor);
    }
}

void ring_door_switch(ring_door *self, const doa_config *config) {
    stop_listening(self);
    for (size_t i = 0; i < config->input_count; i++) {
        if (ring_suits_input(&config->inputs[i])) {
            listen_beside(self, config->inputs[i].endpoint);
        }
    }
    if (self->listener_count + self->caller_count == 0) {
        return;
    }
    self->alarm = eventfd(0, EFD_CLOEXEC);
    if (self->alarm >= 0 && (errno = pthread_create(&self->thread, NULL, serve, self)) == 0) {
        return;
    }
    log_line(LOG_WARNING, "no input takes shared memory, as a thread cannot start: %m");
    if (self->alarm >= 0) {
        close(self->alarm);
    }
    self->alarm = -1;
    stop_listening(self);
}

void ring_door_destroy(ring_door *self) {
    if (self == NULL) {
        return;
    }
    stop_listening(self);
    while (self->caller_count > 0) {
        dismiss(self, self->callers);
    }
    free(self);
}
