/* ZeroMQ tells that a connection has ended, but not why, and not that one has stalled. A second
 * descriptor for each connection shows both. */
#include "net/internal.h"

#include "core/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* For HTTP's clients, a reload's files and sockets, and the GPU. */
enum { RESERVED_DESCRIPTORS = 256 };
enum { UNOPENED = -2 };

struct connection {
    connection *next;
    int descriptor; /* ZeroMQ's */
    int twin;       /* -1 for none */
    int unsent_bytes;
    int64_t moved_ns;
};

int net_descriptor_ceiling(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int most = limit.rlim_cur < INT_MAX ? (int)limit.rlim_cur : INT_MAX;
    return most > 2 * RESERVED_DESCRIPTORS ? most - RESERVED_DESCRIPTORS : most / 2;
}

void connections_add(net_socket *socket, int descriptor) {
    connection *fresh =
        net_is_input(socket) || socket->limits.stall_ms > 0 ? malloc(sizeof *fresh) : NULL;
    if (fresh) {
        *fresh = (connection){socket->connections, descriptor, UNOPENED, 0, monotonic_ns()};
        socket->connections = fresh;
    }
}

static void close_twin(connection *self) {
    if (self->twin >= 0) {
        close(self->twin);
    }
    self->twin = -1;
}

/* A peer that left has closed its side, and all that it sent has been read. */
static bool was_cut_off(const connection *self) {
    char next;
    ssize_t bytes = recv(self->twin, &next, sizeof next, MSG_PEEK | MSG_DONTWAIT);
    return bytes > 0 || (bytes < 0 && errno == EAGAIN);
}

static void tell_of_sender(net_socket *socket, const connection *gone) {
    if (!was_cut_off(gone)) {
        net_tell(socket, "a sender left");
        return;
    }
    socket->owner->senders_cut_off++;
    net_warn(socket, "a sender's frames were lost: it sent a part above max_message_bytes, or one "
                     "that there was no memory for, or it closed over ipc before they were read");
}

void connections_remove(net_socket *socket, int descriptor, bool had_handshake) {
    connection **link = &socket->connections;
    while (*link && (*link)->descriptor != descriptor) {
        link = &(*link)->next;
    }
    connection *gone = *link;
    if (!gone) {
        return;
    }
    if (had_handshake && net_is_input(socket)) {
        tell_of_sender(socket, gone);
    }
    *link = gone->next;
    close_twin(gone);
    free(gone);
}

/* An input's handshake waits for the watcher, so a sender that is turned away has sent nothing. It
 * keeps its frames, and tries again. */
void connections_open_twins(net_socket *socket) {
    for (connection *fresh = socket->connections; fresh && fresh->twin == UNOPENED;
         fresh = fresh->next) {
        if (socket->owner->turns_senders_away && socket->bind && net_is_input(socket)) {
            shutdown(fresh->descriptor, SHUT_RDWR);
        }
        fresh->twin = fcntl(fresh->descriptor, F_DUPFD_CLOEXEC, 0);
        if (fresh->twin >= net_descriptor_ceiling()) {
            close_twin(fresh);
        }
    }
}

void connections_end_stalled(net_socket *socket) {
    int64_t now_ns = monotonic_ns();
    for (connection *peer = socket->limits.stall_ms > 0 ? socket->connections : NULL; peer;
         peer = peer->next) {
        int unsent_bytes = 0;
        ioctl(peer->twin, SIOCOUTQ, &unsent_bytes);
        if (unsent_bytes == 0 || unsent_bytes != peer->unsent_bytes) {
            peer->unsent_bytes = unsent_bytes;
            peer->moved_ns = now_ns;
        } else if (now_ns - peer->moved_ns > socket->limits.stall_ms * INT64_C(1000000)) {
            shutdown(peer->twin, SHUT_RDWR);
            close_twin(peer);
            socket->owner->subscribers_cut_off++;
            net_warn(socket, "disconnected a subscriber that has stopped reading");
        }
    }
}

void connections_clear(net_socket *socket) {
    while (socket->connections) {
        connections_remove(socket, socket->connections->descriptor, false);
    }
}
