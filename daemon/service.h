/* The daemon's life: start, reload, stop. */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H

#include "core/error.h"

/* Serves until a signal stops it. False where it could not start, failed, or lost answers. */
bool service_run(const char *config_path, doa_error *error);

#endif
