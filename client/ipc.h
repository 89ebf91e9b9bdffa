/* When an ipc sender closes, a receiver whose queue is full throws away what it has not yet read
 * from the kernel, whatever the linger. So the connection has to outlive ZeroMQ's socket. */
#ifndef CLIENT_IPC_H
#define CLIENT_IPC_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_HELD_CONNECTIONS = 256 };

/* Second descriptors for connections, which keep them open. */
typedef struct {
    size_t count;
    int descriptors[MAX_HELD_CONNECTIONS];
} ipc_hold;

/* Whether this user may not connect. ZeroMQ would keep trying, and not say why. */
bool ipc_is_forbidden(const char *endpoint);

/* Holds this process's connections on the endpoint. On tcp it holds none, and none is needed. */
void ipc_take_hold(ipc_hold *self, const char *endpoint);
/* Whether a peer has yet to read some of what was written. */
bool ipc_is_unread(const ipc_hold *self);
void ipc_let_go(ipc_hold *self);

#endif
