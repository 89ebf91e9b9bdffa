#include "daemon/events.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

static atomic_uint pending;
static atomic_int bell = -1;

void events_post(unsigned event) {
    int saved = errno;
    pending |= event;
    eventfd_write(bell, 1);
    errno = saved;
}

static void on_signal(int number) {
    events_post(number == SIGHUP ? EVENT_RELOAD : EVENT_STOP);
}

/* Handlers and not a signalfd: OpenBLAS starts threads before main could block the signals. */
bool events_open(doa_error *error) {
    struct sigaction handle = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction ignore = {.sa_handler = SIG_IGN};
    bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0 || sigaction(SIGTERM, &handle, NULL) != 0 ||
        sigaction(SIGINT, &handle, NULL) != 0 || sigaction(SIGHUP, &handle, NULL) != 0 ||
        sigaction(SIGPIPE, &ignore, NULL) != 0)
        return error_set(error, ERROR_SYSTEM, "cannot handle signals: %m");
    return true;
}

unsigned events_wait(int other_fd, int timeout_ms) {
    struct pollfd sources[] = {{bell, POLLIN, 0}, {other_fd, POLLIN, 0}};
    poll(sources, 2, timeout_ms);
    eventfd_t rings;
    eventfd_read(bell, &rings);
    return atomic_exchange(&pending, 0);
}
