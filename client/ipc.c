#include "client/ipc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool is_named(struct sockaddr_un address, const char *name) {
    if (address.sun_path[0] == '\0')
        address.sun_path[0] = '@'; /* as ZeroMQ spells an abstract name */
    return address.sun_family == AF_UNIX &&
           strncmp(address.sun_path, name, sizeof address.sun_path) == 0;
}

/* The name is at the far end where this side connected, and at the near end where it bound. */
static bool is_connection(int descriptor, const char *name) {
    struct sockaddr_un near = {0}, far = {0};
    socklen_t near_bytes = sizeof near, far_bytes = sizeof far;
    return getpeername(descriptor, (struct sockaddr *)&far, &far_bytes) == 0 &&
           getsockname(descriptor, (struct sockaddr *)&near, &near_bytes) == 0 &&
           (is_named(far, name) || is_named(near, name));
}

/* NULL for tcp. */
static const char *name_in(const char *endpoint) {
    static const char scheme[] = "ipc://";
    return strncmp(endpoint, scheme, strlen(scheme)) == 0 ? endpoint + strlen(scheme) : NULL;
}

bool ipc_is_forbidden(const char *endpoint) {
    const char *name = name_in(endpoint);
    return name && name[0] != '@' && eaccess(name, W_OK) != 0 && errno == EACCES;
}

/* ZeroMQ does not tell which descriptors it uses. */
void ipc_take_hold(ipc_hold *self, const char *endpoint) {
    const char *name = name_in(endpoint);
    self->count = 0;
    DIR *all = name ? opendir("/proc/self/fd") : NULL;
    if (!all)
        return;
    for (const struct dirent *entry;
         self->count < MAX_HELD_CONNECTIONS && (entry = readdir(all));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (is_connection(descriptor, name))
            self->descriptors[self->count++] = descriptor;
    }
    closedir(all);
    for (size_t i = 0; i < self->count; i++)
        self->descriptors[i] = fcntl(self->descriptors[i], F_DUPFD_CLOEXEC, 0);
}

bool ipc_is_unread(const ipc_hold *self) {
    for (size_t i = 0; i < self->count; i++) {
        int bytes = 0;
        if (ioctl(self->descriptors[i], SIOCOUTQ, &bytes) == 0 && bytes > 0)
            return true;
    }
    return false;
}

void ipc_let_go(ipc_hold *self) {
    while (self->count > 0)
        close(self->descriptors[--self->count]);
}
