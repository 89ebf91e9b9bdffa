/* What the files of net/ share. */
#ifndef NET_INTERNAL_H
#define NET_INTERNAL_H

#include "net/keys.h"
#include "net/net.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct connection connection;

struct net {
    void *context;
    void *zap;
    net_notice *notice;
    pthread_t watcher;
    int io_threads; /* where there are several, the first sends and the others receive */

    pthread_mutex_t lock; /* of the list, and of its sockets' monitors and peer keys */
    net_socket *sockets;
    uint64_t sockets_opened;

    _Atomic uint64_t senders_cut_off, subscribers_cut_off, connections_lost, handshakes, notices;
    atomic_bool turns_senders_away;
};

struct net_socket {
    net *owner;
    net_socket *next;
    void *handle;
    char name[32]; /* unique; its ZAP domain and its monitor's address */

    bool bind;
    int type;
    net_limits limits;
    curve_key public_key; /* empty without CURVE */
    size_t peer_key_count;
    curve_key peer_keys[MAX_PEER_KEYS];

    void *prefixes; /* that an XPUB's peers subscribe to, as a tree for tsearch */

    void *monitor;
    int monitor_bell;
    int64_t lost_at_ns;      /* 0 while connected or reconnecting */
    bool handshake_failed;   /* and its connection has yet to end */
    connection *connections; /* the newest first */
    atomic_bool abandoned;

    char endpoint[];
};

/* Puts the socket under the watcher's eye, before it binds or connects. */
bool net_watch(net_socket *socket);
void net_unwatch(net_socket *socket);
void net_tell(const net_socket *socket, const char *what);
void net_warn(const net_socket *socket, const char *what);

static inline bool net_is_input(const net_socket *socket) {
    return socket->limits.max_part_bytes > 0;
}

/* For the watcher. Twins are opened once all events are read, since ZeroMQ may have closed a
 * descriptor that an earlier event names. */
void connections_add(net_socket *socket, int descriptor);
void connections_remove(net_socket *socket, int descriptor, bool had_handshake);
void connections_open_twins(net_socket *socket);
void connections_end_stalled(net_socket *socket);
void connections_clear(net_socket *socket);

void net_forget_subscribers(net_socket *self);

/* Answers one request to let a peer in. */
void zap_answer(net *self);

bool bind_without_harm(void *handle, const char *endpoint, doa_error *error);

#endif
