#include "net/internal.h"

#include "core/clock.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { WATCH_PERIOD_MS = 100, CORES_PER_IO_THREAD = 4, MAX_IO_THREADS = 5 };
/* The sockets of two configs. Any more are still looked at in every period. */
enum { MAX_BELLS = 4 * MAX_SOCKETS };

static const int FAILED_HANDSHAKES = ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                                     ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                                     ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL;
static const int NEW_CONNECTIONS = ZMQ_EVENT_CONNECTED | ZMQ_EVENT_ACCEPTED;
static const int WATCHED_EVENTS = FAILED_HANDSHAKES | NEW_CONNECTIONS | ZMQ_EVENT_DISCONNECTED |
                                  ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED;

typedef struct __attribute__((packed)) {
    uint16_t kind;
    int32_t descriptor;
} monitor_event;

static void notify(const net_socket *socket, const char *what, bool is_loss) {
    socket->owner->notices++;
    if (socket->owner->notice) {
        socket->owner->notice(socket->endpoint, what, is_loss);
    }
}

void net_tell(const net_socket *socket, const char *what) {
    notify(socket, what, false);
}

void net_warn(const net_socket *socket, const char *what) {
    notify(socket, what, true);
}

net_counts net_count(const net *self) {
    return (net_counts){self->senders_cut_off, self->subscribers_cut_off, self->connections_lost,
                        self->handshakes, self->notices};
}

void net_turn_senders_away(net *self, bool on) {
    self->turns_senders_away = on;
}

static void note_event(net_socket *socket, monitor_event event) {
    socket->owner->handshakes += event.kind == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    if (event.kind == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL) {
        net_tell(socket, "a handshake failed: both sides must agree on CURVE and its keys");
    } else if (event.kind == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH && !socket->bind) {
        net_tell(socket, "the peer does not accept this side's public key");
    } else if (event.kind & NEW_CONNECTIONS) {
        connections_add(socket, event.descriptor);
    } else if (event.kind == ZMQ_EVENT_DISCONNECTED) {
        socket->owner->connections_lost += !socket->handshake_failed;
        connections_remove(socket, event.descriptor, !socket->handshake_failed);
    }
    /* A failed handshake is reported just before its connection ends. */
    if (event.kind & (FAILED_HANDSHAKES | ZMQ_EVENT_DISCONNECTED)) {
        socket->handshake_failed = event.kind != ZMQ_EVENT_DISCONNECTED;
    }
    if (!socket->bind) {
        socket->lost_at_ns = event.kind == ZMQ_EVENT_DISCONNECTED ? monotonic_ns() : 0;
    }
}

/* ZeroMQ announces a retry right after a disconnect, unless it has given the connection up. */
static void read_events(net_socket *socket) {
    monitor_event event;
    while (zmq_recv(socket->monitor, &event, sizeof event, ZMQ_DONTWAIT) >= 0) {
        zmq_recv(socket->monitor, NULL, 0, ZMQ_DONTWAIT); /* the address */
        note_event(socket, event);
    }
    connections_open_twins(socket);
    if (socket->lost_at_ns && monotonic_ns() - socket->lost_at_ns > WATCH_PERIOD_MS * 1000000L) {
        socket->lost_at_ns = 0;
        socket->abandoned = true;
    }
}

/* Events come first, so that a connection is known before its handshake goes on. The monitors are
 * polled by descriptor, since another thread may close one meanwhile. */
static void *watch(void *argument) {
    net *self = argument;
    zmq_pollitem_t items[1 + MAX_BELLS] = {{.socket = self->zap, .events = ZMQ_POLLIN}};
    int64_t checked_ns = 0;
    for (int count = 1; zmq_poll(items, count, WATCH_PERIOD_MS) >= 0 || errno == EINTR;) {
        bool checks = monotonic_ns() - checked_ns >= WATCH_PERIOD_MS * 1000000L;
        checked_ns = checks ? monotonic_ns() : checked_ns;
        count = 1;
        pthread_mutex_lock(&self->lock);
        for (net_socket *socket = self->sockets; socket; socket = socket->next) {
            read_events(socket);
            if (checks) {
                connections_end_stalled(socket);
            }
            if (count <= MAX_BELLS) {
                items[count++] = (zmq_pollitem_t){.fd = socket->monitor_bell, .events = ZMQ_POLLIN};
            }
        }
        if (items->revents) {
            zap_answer(self);
        }
        pthread_mutex_unlock(&self->lock);
    }
    zmq_close(self->zap);
    return NULL;
}

bool net_watch(net_socket *socket) {
    net *self = socket->owner;
    pthread_mutex_lock(&self->lock);
    snprintf(socket->name, sizeof socket->name, "inproc://%ju", (uintmax_t)self->sockets_opened++);
    socket->monitor = zmq_socket(self->context, ZMQ_PAIR);
    /* A full monitor would block ZeroMQ's own thread. */
    int no_limit = 0;
    size_t size = sizeof socket->monitor_bell;
    bool watched = socket->monitor &&
                   zmq_getsockopt(socket->monitor, ZMQ_FD, &socket->monitor_bell, &size) == 0 &&
                   zmq_setsockopt(socket->monitor, ZMQ_RCVHWM, &no_limit, sizeof no_limit) == 0 &&
                   zmq_socket_monitor(socket->handle, socket->name, WATCHED_EVENTS) == 0 &&
                   zmq_connect(socket->monitor, socket->name) == 0;
    if (watched) {
        socket->next = self->sockets;
        self->sockets = socket;
    }
    pthread_mutex_unlock(&self->lock);
    return watched;
}

void net_unwatch(net_socket *socket) {
    net *self = socket->owner;
    pthread_mutex_lock(&self->lock);
    net_socket **link = &self->sockets;
    while (*link && *link != socket)
        link = &(*link)->next;
    if (*link)
        *link = socket->next;
    connections_clear(socket);
    if (socket->monitor) {
        zmq_socket_monitor(socket->handle, NULL, 0);
        zmq_close(socket->monitor);
    }
    pthread_mutex_unlock(&self->lock);
}

static int choose_io_threads(void) {
    cpu_set_t cores = {0};
    sched_getaffinity(0, sizeof cores, &cores);
    int threads = 1 + CPU_COUNT(&cores) / CORES_PER_IO_THREAD;
    return threads < MAX_IO_THREADS ? threads : MAX_IO_THREADS;
}

static bool start(net *self) {
    self->context = zmq_ctx_new();
    if (!self->context || zmq_ctx_set(self->context, ZMQ_IO_THREADS, self->io_threads) != 0 ||
        zmq_ctx_set(self->context, ZMQ_BLOCKY, false) != 0)
        return false;
    self->zap = zmq_socket(self->context, ZMQ_REP);
    if (!self->zap || zmq_bind(self->zap, "inproc://zeromq.zap.01") != 0)
        return false;
    errno = pthread_create(&self->watcher, NULL, watch, self);
    return errno == 0;
}

static void release(net *self) {
    while (self->context && zmq_ctx_term(self->context) != 0 && errno == EINTR)
        continue;
    pthread_mutex_destroy(&self->lock);
    free(self);
}

net *net_create(net_notice *notice, doa_error *error) {
    net *self = malloc(sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    *self = (net){
        .notice = notice, .io_threads = choose_io_threads(), .lock = PTHREAD_MUTEX_INITIALIZER};
    if (start(self))
        return self;
    error_set(error, ERROR_SYSTEM, "cannot start ZeroMQ: %s", zmq_strerror(errno));
    zmq_close(self->zap);
    release(self);
    return NULL;
}

void net_destroy(net *self) {
    if (!self)
        return;
    zmq_ctx_shutdown(self->context);
    pthread_join(self->watcher, NULL);
    release(self);
}

void net_keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
}
