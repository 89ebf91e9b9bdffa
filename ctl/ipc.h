/* When an ipc sender closes, a receiver whose queue is full throws away what it has not yet read
 * from the kernel, whatever the linger. So the connection has to outlive ZeroMQ's socket. */
#ifndef CTL_IPC_H
#define CTL_IPC_H

#include <stdbool.h>

/* Returns a second descriptor for this process's connection on the endpoint, which keeps it
 * open; or -1 where there is none, as on tcp. */
int ipc_hold(const char *endpoint);
/* Whether the peer has yet to read some of what was written. Takes -1. */
bool ipc_is_unread(int connection);

#endif
