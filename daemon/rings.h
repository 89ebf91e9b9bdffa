/* The senders' rings of shared memory, and the messages that their notices stand for. */
#ifndef DAEMON_RINGS_H
#define DAEMON_RINGS_H

#include "daemon/parcel.h"
#include "engine/engine.h"
#include "proto/ring.h"

typedef struct rings rings;
typedef struct ring ring;

enum { MAX_RINGS = 64 };

/* Any thread may use it. Returns NULL when out of memory. */
rings *rings_create(void);
/* Once no message of a ring is held. */
void rings_destroy(rings *self);
void rings_configure(rings *self, const doa_config *config, const engine *solver);

/* Where the part is a notice, it becomes the message that it names, or else a refusal. */
void rings_redeem(rings *self, received_part *part);

/* These are for one thread. The first maps a sender's memory, or says in the reply why not. */
ring *rings_admit(rings *self, int memory, ring_reply *reply);
/* Its sender has gone. */
void ring_abandon(ring *left);
/* Frees the abandoned rings that no message needs. Returns whether any remains. */
bool rings_sweep(rings *self);

#endif
