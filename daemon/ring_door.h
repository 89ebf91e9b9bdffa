/* The sockets beside the ipc inputs, at which senders offer their rings, and a thread for them. */
#ifndef DAEMON_RING_DOOR_H
#define DAEMON_RING_DOOR_H

#include "daemon/rings.h"

typedef struct ring_door ring_door;

/* Returns NULL when out of memory. */
ring_door *ring_door_create(rings *table);
/* Listens beside this config's inputs. Where it cannot, it logs why, and the input still serves. */
void ring_door_switch(ring_door *self, const doa_config *config);
void ring_door_destroy(ring_door *self);

#endif
