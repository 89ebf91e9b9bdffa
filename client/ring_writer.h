/* A sender's ring of shared memory. It gathers frames into one open message at a time. */
#ifndef CLIENT_RING_WRITER_H
#define CLIENT_RING_WRITER_H

#include "proto/ring.h"

typedef struct ring_writer ring_writer;

ring_writer *ring_writer_create(size_t bytes, doa_error *error);
void ring_writer_destroy(ring_writer *self);

/* Offers the ring until the daemon has taken it. Fails with ERROR_NONE where that is yet to come.
 */
bool ring_writer_join(ring_writer *self, const char *endpoint, int wait_ms, doa_error *error);
/* Whether the daemon that took it has gone. */
bool ring_writer_is_orphaned(const ring_writer *self);

size_t ring_writer_open_bytes(const ring_writer *self);
/* Adds to the open message. NULL where there is no room until that is sealed, or a slot is freed.
 */
void *ring_writer_extend(ring_writer *self, size_t bytes);
void ring_writer_shorten(ring_writer *self, size_t bytes);
/* Lends the open message to whoever gets this notice. */
ring_notice ring_writer_seal(ring_writer *self);
/* Waits for the oldest message that is lent. Returns whether any still is. */
bool ring_writer_await(ring_writer *self, int wait_ms);

#endif
