/* The open ZeroMQ sockets, brought in line with one config after another. */
#ifndef DAEMON_SOCKETS_H
#define DAEMON_SOCKETS_H

#include "net/net.h"

/* How long a stop, or a reload that closes it, waits for a push output's reader. */
enum { PUSH_PATIENCE_MS = 10000 };

typedef struct sockets sockets;

sockets *sockets_create(doa_error *error);
/* Keeps the sockets that `config` leaves unchanged, opens its other ones and closes the rest.
 * A failure leaves the work half done; switching back to the previous config undoes it. */
bool sockets_switch(sockets *self, const doa_config *config, doa_error *error);
/* In the order of the config, after a switch. */
net_socket *const *sockets_inputs(const sockets *self);
net_socket *const *sockets_outputs(const sockets *self);
net *sockets_network(const sockets *self);
/* Whether a switch to `config` would keep this socket open. */
bool sockets_would_keep(const net_socket *socket, const doa_config *config);
/* False where a push output still had answers queued at the deadline. Takes NULL. */
bool sockets_destroy(sockets *self, int64_t deadline_ns);

#endif
