/* Sends spectra to the outputs that have `spectrum_hz`, and knows which ones anybody awaits. */
#ifndef DAEMON_SPECTRA_H
#define DAEMON_SPECTRA_H

#include "core/answer.h"
#include "net/net.h"

typedef struct spectra spectra;

spectra *spectra_create(doa_error *error);
/* Between runs: sends to those of these sockets that are for spectra. */
void spectra_attach(spectra *self, const doa_config *config, net_socket *const *opened);
void spectra_destroy(spectra *self);

/* For one thread at a time, with an answer that has a spectrum. Never waits for a reader. */
void spectra_publish(spectra *self, size_t array_index, const doa_answer *answer);

/* The rest is for the main thread. */

void spectra_read_subscriptions(spectra *self);
/* How often the subscribers want this array's spectrum: NEVER with none. */
int64_t spectra_interval_ns(const spectra *self, size_t array_index);

#endif
