/* Frames in shared memory. A sender hands the daemon a ring, as a sealed memfd, over a socket that
 * lies beside an ipc input. It then writes messages into the ring, and sends a notice for each. */
#ifndef PROTO_RING_H
#define PROTO_RING_H

#include "config/config.h"

#include <stdatomic.h>
#include <sys/un.h>

#define RING_NOTICE_MAGIC "DOAN"
#define RING_SOCKET_SUFFIX ".ring"

enum { RING_VERSION = 1, RING_SLOTS = 16384, RING_TOKEN_BYTES = 16 };
enum { SLOT_FREE, SLOT_LENT, SLOT_AWAITED };

/* The messages follow it. The sender lends a slot with each, and the daemon frees the slot once the
 * message's frames are answered. The daemon trusts none of this memory. */
typedef struct {
    _Atomic uint32_t slots[RING_SLOTS];
} ring_control;

/* The daemon's reply to an offer, which is RING_VERSION in one byte, with the descriptor. */
typedef struct {
    uint8_t token[RING_TOKEN_BYTES]; /* secret, so that no other sender can name this ring */
    char refusal[112];               /* empty where the ring is taken */
} ring_reply;

typedef struct {
    char magic[4];
    uint32_t slot;
    uint8_t token[RING_TOKEN_BYTES];
    uint64_t offset, bytes; /* behind the control */
} ring_notice;

/* A PUB would drop notices, and an input that connects may be one of several daemons'. */
bool ring_suits_input(const config_socket *input);
/* Returns the address's length, or 0 where the name is too long. */
socklen_t ring_address(const char *endpoint, struct sockaddr_un *address);
/* Room for four of the largest messages, which by default keeps a GPU's four workers busy. */
size_t ring_bytes_for(const doa_config *config);

void ring_free_slot(ring_control *self, uint32_t slot);
void ring_await_slot(ring_control *self, uint32_t slot, int timeout_ms);

#endif
