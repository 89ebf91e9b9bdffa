/* Sends answers and status to the outputs. A pub never waits; a push waits for its reader. */
#ifndef DAEMON_OUTPUTS_H
#define DAEMON_OUTPUTS_H

#include "daemon/tally.h"
#include "net/net.h"

typedef struct outputs outputs;

outputs *outputs_create(tally *counts, doa_error *error);
/* Between runs: sends to these sockets from now on. */
void outputs_attach(outputs *self, const doa_config *config, net_socket *const *opened);
void outputs_destroy(outputs *self);

/* For one worker at a time. Counts each answer, as dropped where a push output was given up on,
 * and then returns false. */
bool outputs_deliver(outputs *self, const doa_answer *answers, size_t count);

/* The main thread may call these at any time. */

/* To the pub outputs. */
void outputs_publish(outputs *self, const char *topic, const char *body);
/* From this time on, the output drops what its reader has no room for. */
void outputs_give_up_at(outputs *self, size_t index, int64_t deadline_ns);
/* The endpoint of the push output that has kept the daemon waiting for a while, or NULL. */
const char *outputs_holding_back(const outputs *self);

#endif
