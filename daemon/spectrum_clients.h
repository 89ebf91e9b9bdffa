/* Those who look at spectra: subscribers, and viewers of the live page. The engine is asked for
 * the spectra that they look at, and for no other. */
#ifndef DAEMON_SPECTRUM_CLIENTS_H
#define DAEMON_SPECTRUM_CLIENTS_H

#include "daemon/spectra.h"
#include "daemon/views.h"
#include "engine/engine.h"

#include <stdatomic.h>

/* Starts as all zeros, and can be closed whether or not it opened. */
typedef struct {
    const doa_config *config;
    spectra *subscribers;
    views *viewers;
    atomic_bool present;
} spectrum_clients;

bool spectrum_clients_open(spectrum_clients *self, doa_error *error);
/* Between runs. */
void spectrum_clients_attach(spectrum_clients *self, const doa_config *config,
                             net_socket *const *opened);
void spectrum_clients_close(spectrum_clients *self);

/* For the main thread, several times a second. */
void spectrum_clients_update(spectrum_clients *self, engine *solver);
/* For one worker at a time. */
void spectrum_clients_show_results(spectrum_clients *self, const doa_answer *batch, size_t count);
/* The port's `show`. */
void spectrum_clients_show_spectrum(spectrum_clients *self, size_t array_index,
                                    const doa_answer *answer, bool for_screen);

#endif
