#include "bench/load/daemon.h"

#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_config(int file, const load_options *chosen, load_wiring wiring) {
    const char *verb = wiring.binds ? "bind" : "connect";
    dprintf(file, "{\"backend\": \"%s\", \"arrays\": [%s],", chosen->backend, wiring.array);
    if (chosen->threads > 0) {
        dprintf(file, "\"threads\": %ld,", chosen->threads);
    }
    if (chosen->max_message_bytes > 0) {
        dprintf(file, "\"max_message_bytes\": %ld,", chosen->max_message_bytes);
    }
    dprintf(file, "\"inputs\": [{\"%s\": \"%s\"}],", verb, wiring.input);
    dprintf(file, "\"outputs\": [{\"%s\": \"%s\", \"socket\": \"push\", \"encoding\": \"%s\"}]}",
            verb, wiring.output, wiring.binary ? "binary" : "json");
}

bool daemon_start(load_daemon *self, const load_options *chosen, load_wiring wiring,
                  doa_error *error) {
    char own[PATH_MAX] = "", program[PATH_MAX + 8];
    self->config = memfd_create("config", 0);
    if (self->config < 0 || readlink("/proc/self/exe", own, sizeof own - 1) < 0) {
        return error_set(error, ERROR_SYSTEM, "cannot start doad: %m");
    }
    write_config(self->config, chosen, wiring);
    snprintf(program, sizeof program, "%s/doad", dirname(own));
    snprintf(self->config_path, sizeof self->config_path, "/dev/fd/%d", self->config);
    self->process = fork();
    if (self->process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl(program, program, "-c", self->config_path, NULL);
        _exit(EXIT_FAILURE);
    }
    return self->process > 0 || error_set(error, ERROR_SYSTEM, "cannot start doad: %m");
}

void daemon_stop(load_daemon *self, bool gently) {
    kill(self->process, gently ? SIGTERM : SIGKILL);
    waitpid(self->process, NULL, 0);
    close(self->config);
}
