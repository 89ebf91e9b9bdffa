/* Reads the inputs in turn, one whole message after another. For one thread at a time. */
#ifndef DAEMON_INPUTS_H
#define DAEMON_INPUTS_H

#include "daemon/parcel.h"
#include "engine/engine.h"
#include "net/net.h"

typedef struct inputs inputs;

inputs *inputs_create(parcel_pool *pool, doa_error *error);
/* Reads these sockets from now on. Both this config and the previous one must still exist. */
bool inputs_attach(inputs *self, const doa_config *config, net_socket *const *opened,
                   const engine *solver, doa_error *error);
void inputs_destroy(inputs *self);

/* Never waits. An input that had nothing is passed over until the next `inputs_poll`, and
 * under "block" so is one that the pool has no room for. */
bool inputs_receive(inputs *self, received_part *part);
/* The same from one input. */
bool inputs_receive_from(inputs *self, size_t index, received_part *part);
/* Throws away what waits at one input, and returns how many frames that was. */
size_t inputs_discard(inputs *self, size_t index);
/* Waits until some input may have a message. False when it was woken, or the time ran out. */
bool inputs_poll(inputs *self, int timeout_ms);
/* Waits only to be woken. */
void inputs_sleep(inputs *self, int timeout_ms);
/* For any thread. */
void inputs_wake(inputs *self);
/* Whether the last read of each input found nothing. */
bool inputs_are_empty(const inputs *self);
/* Whether parts of the last message are still to be read. */
bool inputs_mid_message(const inputs *self);

#endif
