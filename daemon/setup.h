/* A config together with the engine that was built for it: what a reload replaces. */
#ifndef DAEMON_SETUP_H
#define DAEMON_SETUP_H

#include "config/config.h"
#include "engine/engine.h"

/* All zeros is none. */
typedef struct {
    doa_config *config;
    engine *solver;
} setup;

/* The config alone, once the key files that it names have proved usable. */
doa_config *setup_read_config(const char *path, doa_error *error);
bool setup_load(setup *self, const char *path, doa_error *error);
void setup_clear(setup *self);

#endif
