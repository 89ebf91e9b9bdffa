/* Wakes the main thread, for a signal or for news from another thread. */
#ifndef DAEMON_EVENTS_H
#define DAEMON_EVENTS_H

#include "core/error.h"

enum {
    EVENT_STOP = 1,    /* SIGTERM or SIGINT */
    EVENT_RELOAD = 2,  /* SIGHUP */
    EVENT_FAULT = 4,   /* the engine has failed for good */
    EVENT_DRAINED = 8, /* the run has ended, and all its frames are answered */
};

/* Installs the signal handlers. */
bool events_open(doa_error *error);
/* From any thread or signal handler. */
void events_post(unsigned event);
/* Returns the events since the last call, after waiting until there is one, `other_fd` is
 * readable, or the time is up. */
unsigned events_wait(int other_fd, int timeout_ms);

#endif
