/* ZeroMQ deletes whatever lies at an ipc path before it binds, so this looks first. */
#include "net/internal.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* A socket that was just closed holds its address for a moment longer. */
enum { BIND_ATTEMPTS = 100, BIND_PAUSE_US = 10000 };

static const char IPC[] = "ipc://";

/* 0 for a socket that nobody listens on any more, or else an errno. */
static int probe_socket(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return ENAMETOOLONG;
    memcpy(address.sun_path, path, strlen(path));
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return errno;
    bool stale =
        connect(probe, (struct sockaddr *)&address, sizeof address) != 0 && errno == ECONNREFUSED;
    close(probe);
    return stale ? 0 : EADDRINUSE;
}

static int probe_path(const char *path) {
    struct stat found;
    if (lstat(path, &found) != 0)
        return 0;
    return S_ISSOCK(found.st_mode) ? probe_socket(path) : EEXIST;
}

int net_clear_path(const char *path) {
    int cause = probe_path(path);
    if (cause == 0) {
        unlink(path);
    }
    return cause;
}

static int try_bind(void *handle, const char *endpoint) {
    bool is_ipc = strncmp(endpoint, IPC, strlen(IPC)) == 0;
    int cause = is_ipc ? probe_path(endpoint + strlen(IPC)) : 0;
    if (cause == 0 && zmq_bind(handle, endpoint) != 0)
        return errno;
    return cause;
}

bool bind_without_harm(void *handle, const char *endpoint, doa_error *error) {
    int cause = try_bind(handle, endpoint);
    for (int i = 1; i < BIND_ATTEMPTS && (cause == EADDRINUSE || cause == EINTR); i++) {
        usleep(BIND_PAUSE_US);
        cause = try_bind(handle, endpoint);
    }
    if (cause == 0)
        return true;
    return error_set(error, ERROR_SYSTEM, "cannot bind %s: %s", endpoint,
                     cause == EEXIST ? "a file that is not a socket is in the way"
                                     : zmq_strerror(cause));
}
