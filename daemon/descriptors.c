#include "daemon/descriptors.h"

#include "daemon/log.h"
#include "net/net.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic uint64_t refusals;

void descriptors_raise_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

uint64_t descriptors_refusals(void) {
    return refusals;
}

/* Takes the place of the C library's for ZeroMQ, which cannot be stopped from accepting in any
 * other way. A new descriptor is the lowest free one, so a high one means that few are left. HTTP,
 * on the main thread, has a limit of its own, and may use the reserve. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int accept4(int listener, __SOCKADDR_ARG address, socklen_t *address_bytes, int flags) {
    static log_ration ration;
    int accepted = (int)syscall(SYS_accept4, listener, address, address_bytes, flags);
    if (gettid() == getpid() ||
        (accepted < 0 ? errno != EMFILE : accepted < net_descriptor_ceiling())) {
        return accepted;
    }
    if (accepted >= 0) {
        close(accepted);
    }
    refusals++;
    if (log_allows(&ration)) {
        log_line(LOG_WARNING, "refused a peer: too many are connected for the limit on open files; "
                              "raise LimitNOFILE or `ulimit -Hn`");
    }
    errno = ECONNABORTED;
    return -1;
}
