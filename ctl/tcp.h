/* A plain TCP client for servers that must not be left in the middle of an exchange. */
#ifndef CTL_TCP_H
#define CTL_TCP_H

#include "core/error.h"

#include <netdb.h>
#include <stddef.h>

/* The longest wait for a peer's next sign of life. */
enum { TCP_SILENCE_S = 10 };

typedef struct {
    char host[NI_MAXHOST];
    unsigned port;
} tcp_address;

/* Reads HOST or HOST:PORT, with an IPv6 address in brackets. */
bool tcp_parse_address(const char *text, unsigned usual_port, tcp_address *out);
/* Returns a descriptor, or -1, also at an interrupt. The connection breaks if the peer's host
 * stops responding. */
int tcp_connect(const char *host, unsigned port, doa_error *error);
/* For a few bytes, which always fit the socket's buffer. */
bool tcp_send(int connection, const void *bytes, size_t count, doa_error *error);
/* Whether bytes come, or the connection ends, in this time. */
bool tcp_await_bytes(int connection, int limit_ms);
/* No interrupt ends it. */
bool tcp_receive(int connection, void *out, size_t bytes, doa_error *error);
/* Sends its last words, takes what the peer is still sending, and closes. */
void tcp_hang_up(int connection, const void *farewell, size_t bytes);

#endif
