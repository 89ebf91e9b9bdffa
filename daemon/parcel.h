/* Received message parts, held until their frames are answered, within a budget of memory. */
#ifndef DAEMON_PARCEL_H
#define DAEMON_PARCEL_H

#include "config/config.h"
#include "proto/frames.h"

#include <stdatomic.h>
#include <stdint.h>
#include <zmq.h>

/* A small part can keep one of ZeroMQ's receive buffers alive. */
enum { PARCEL_OVERHEAD_BYTES = 8 << 10 };

/* What one read from an input gave. */
typedef struct {
    zmq_msg_t message;
    size_t input;
    bool more_parts;
    bool pinned;                 /* it lies in a ring that the GPU can read */
    bool reusable;               /* the message is doad's own, and can hold another frame later */
    doa_error_code refusal_code; /* with any but ERROR_NONE, the message is empty */
    const char *refusal;         /* static */
} received_part;

typedef struct parcel {
    received_part part;
    int64_t arrival_ns;
    struct parcel *next; /* for the queue that it waits in */
    atomic_uint holders;
} parcel;

/* Reads a frame of the parcel that `reader` has been fed, or its refusal. False at its end. */
bool parcel_read(parcel *self, frame_reader *reader, doa_answer *answer);

/* Any thread may use it. */
typedef struct parcel_pool parcel_pool;

parcel_pool *parcel_pool_create(void);
void parcel_pool_destroy(parcel_pool *self);
bool parcel_pool_is_full(const parcel_pool *self);
/* A full pool still has room for an input that holds nothing, so that no input shuts another out.
 */
bool parcel_pool_has_room(const parcel_pool *self, size_t input);

/* Moves `part` into a parcel with one holder. One thread at a time may do so. Where there is no
 * room, just one more fits, which must be released before the next. */
parcel *parcel_wrap(parcel_pool *pool, received_part *part, int64_t arrival_ns);
void parcel_release(parcel_pool *pool, parcel *self);
/* Takes the reusable message, if any, that the next `parcel_wrap` would throw away. */
void parcel_pool_reuse(parcel_pool *self, zmq_msg_t *message);

#endif
