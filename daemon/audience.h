/* Those who look at spectra: subscribers, and viewers of the live page. The engine is asked for
 * the spectra that they look at, and for no other. */
#ifndef DAEMON_AUDIENCE_H
#define DAEMON_AUDIENCE_H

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
} audience;

bool audience_open(audience *self, doa_error *error);
/* Between runs. */
void audience_attach(audience *self, const doa_config *config, net_socket *const *opened);
void audience_close(audience *self);

/* For the main thread, several times a second. */
void audience_update(audience *self, engine *solver);
/* For one worker at a time. */
void audience_show_results(audience *self, const doa_answer *batch, size_t count);
/* The port's `show`. */
void audience_show_spectrum(audience *self, size_t array_index, const doa_answer *answer,
                            bool for_screen);

#endif
