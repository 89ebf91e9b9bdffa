/* doactl's commands, each in the file of its name. */
#ifndef CTL_COMMANDS_H
#define CTL_COMMANDS_H

#include "config/config.h"
#include "ctl/options.h"

typedef struct {
    options asked;
    const doa_config *config;
    const config_array *array; /* for `listen`, NULL unless one is asked for */
} job;

/* ERROR_SYSTEM and ERROR_NO_MEMORY end in exit status 1. Any other error is the user's, and 2. */
typedef bool command_function(const job *task, doa_error *error);

command_function run_sim, run_send, run_listen, run_estimate, run_calibrate, run_bench, run_status,
    run_keygen;

#endif
