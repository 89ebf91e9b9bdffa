/* A plain TCP client whose every wait ends at an interrupt, or after ten silent seconds. */
#ifndef CTL_TCP_H
#define CTL_TCP_H

#include "core/error.h"

#include <stddef.h>

/* Returns a descriptor, or -1. */
int tcp_connect(const char *host, const char *port, doa_error *error);
/* For a few bytes, which always fit the socket's buffer. */
bool tcp_send(int connection, const char *text, doa_error *error);
bool tcp_receive(int connection, void *out, size_t bytes, doa_error *error);

#endif
