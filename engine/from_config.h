/* The engine that a config describes, the same for the daemon and for doactl. */
#ifndef ENGINE_FROM_CONFIG_H
#define ENGINE_FROM_CONFIG_H

#include "config/config.h"
#include "engine/engine.h"

/* Its arrays are in the config's order. `config` must outlive it. */
engine *engine_from_config(const doa_config *config, doa_error *error);

#endif
