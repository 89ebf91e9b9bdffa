/* ZeroMQ sockets for a config's inputs and outputs, from the daemon's side or from a client's. */
#ifndef NET_NET_H
#define NET_NET_H

#include "config/config.h"

#include <zmq.h>

/* A ZeroMQ context, and a thread that checks peers' keys and watches the connections. */
typedef struct net net;
typedef struct net_socket net_socket;

/* Hears of refused and lost peers, on any thread. */
typedef void net_notice(const char *endpoint, const char *what, bool is_loss);

typedef struct {
    int queue_messages;     /* ZeroMQ's high-water mark, for each peer */
    int64_t max_part_bytes; /* of what it receives; 0 for no limit */
    int stall_ms; /* a peer that takes no byte for this long is disconnected; 0 for never */
} net_limits;

/* What a client needs for a socket that has `curve`. */
typedef struct {
    const char *secret_key_file; /* the client's own */
    const char *daemon_key;      /* public; NULL derives it from the daemon's secret key file */
} net_client_keys;

/* For a main that receives large messages. ZeroMQ allocates each one, by default on fresh pages,
 * and faulting those in costs more than the copy into them. */
void net_keep_freed_memory(void);

/* `notice` may be NULL. */
net *net_create(net_notice *notice, doa_error *error);
/* Close the sockets first. Waits while they linger. */
void net_destroy(net *self);

typedef struct {
    uint64_t senders_cut_off;     /* with frames unread, at sockets that have `max_part_bytes` */
    uint64_t subscribers_cut_off; /* after `stall_ms` */
    uint64_t connections_lost;    /* of any kind, after their handshake */
    uint64_t handshakes;          /* that succeeded */
    uint64_t notices;
} net_counts;

/* Any thread may call these three. */
net_counts net_count(const net *self);
/* While this is on, sockets that have `max_part_bytes` let no new sender in. */
void net_turn_senders_away(net *self, bool on);
/* No peer should get a descriptor from this number on. */
int net_descriptor_ceiling(void);

/* Removes a socket that nobody listens on. Returns an errno where anything else is at the path. */
int net_clear_path(const char *path);

/* Opens the daemon's side. A SUB subscribes to all. A bind takes over no live socket and deletes
 * no file. The socket keeps no pointer into `settings`. */
net_socket *net_open(net *owner, const config_socket *settings, net_limits limits,
                     doa_error *error);
/* Opens the other side: it connects where the daemon binds, pushes where the daemon pulls.
 * Its own binds are held to the config's rule on open ports. */
net_socket *net_open_client(net *owner, const config_socket *daemon_side, net_client_keys keys,
                            net_limits limits, doa_error *error);
/* Returns at once. What is still queued has `linger_ms` to leave. Takes NULL. */
void net_close(net_socket *self, int linger_ms);

/* For zmq_send, zmq_msg_recv and the like, on one thread at a time. */
void *net_handle(const net_socket *self);
const char *net_endpoint(const net_socket *self);

/* For an output of spectra. The second says whether any peer would get this topic, as of the last
 * call to the first. */
void net_read_subscriptions(net_socket *self);
bool net_has_subscriber(const net_socket *self, const char *topic, size_t bytes);

/* ZeroMQ never reconnects after a failed handshake or an oversized part. Call this now and then,
 * on the thread that uses the socket, to do so. While all is well it costs nothing, leaves the
 * socket untouched, and returns false. */
bool net_revive(net_socket *self);

/* Whether `self` can stay open and serve these settings: they may add peer keys, nothing else. */
bool net_can_become(const net_socket *self, const config_socket *settings, net_limits limits);
/* Lets in the peers of settings for which `net_can_become` holds. */
void net_become(net_socket *self, const config_socket *settings);

#endif
