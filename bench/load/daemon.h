/* The doad that lies beside this program, as a child that ends with it. */
#ifndef BENCH_LOAD_DAEMON_H
#define BENCH_LOAD_DAEMON_H

#include "core/error.h"

#include <sys/types.h>

typedef struct {
    const char *backend;
    long threads, max_message_bytes; /* 0 leaves doad its default */
    bool ipc;
    double seconds;
} load_options;

typedef struct {
    const char *array;
    bool binds; /* or else it connects to both endpoints */
    const char *input, *output;
    bool binary;
} load_wiring;

typedef struct {
    pid_t process;
    int config; /* a file in memory */
    char config_path[32];
} load_daemon;

bool daemon_start(load_daemon *self, const load_options *chosen, load_wiring wiring,
                  doa_error *error);
void daemon_stop(load_daemon *self, bool gently);

#endif
