#include "ctl/ipc.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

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

int ipc_hold(const char *endpoint) {
    static const char scheme[] = "ipc://";
    if (strncmp(endpoint, scheme, strlen(scheme)) != 0)
        return -1;
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return -1;
    int held = -1;
    for (const struct dirent *entry; held < 0 && (entry = readdir(descriptors));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (is_connection(descriptor, endpoint + strlen(scheme)))
            held = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    }
    closedir(descriptors);
    return held;
}

bool ipc_is_unread(int connection) {
    int bytes = 0;
    return ioctl(connection, SIOCOUTQ, &bytes) == 0 && bytes > 0;
}
