#include "ctl/tcp.h"

#include "ctl/console.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { SILENCE_MS = 10000 };

static bool await_event(int connection, short event, doa_error *error) {
    struct pollfd watched = {.fd = connection, .events = event};
    for (int waited_ms = 0; waited_ms < SILENCE_MS && !console_interrupted();
         waited_ms += WAKE_PERIOD_MS)
        if (poll(&watched, 1, WAKE_PERIOD_MS) > 0)
            return true;
    return error_set(error, ERROR_SYSTEM, "silent for %d s", SILENCE_MS / 1000);
}

static bool reach(int connection, const struct addrinfo *address, doa_error *error) {
    if (connection < 0 ||
        (connect(connection, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return error_set(error, ERROR_SYSTEM, "%m");
    if (!await_event(connection, POLLOUT, error))
        return false;
    int cause = 0;
    socklen_t bytes = sizeof cause;
    getsockopt(connection, SOL_SOCKET, SO_ERROR, &cause, &bytes);
    return cause == 0 || error_set(error, ERROR_SYSTEM, "%s", strerror(cause));
}

int tcp_connect(const char *host, const char *port, doa_error *error) {
    struct addrinfo *found, wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int cause = getaddrinfo(host, port, &wanted, &found);
    if (cause != 0) {
        error_set(error, ERROR_SYSTEM, "%s", gai_strerror(cause));
        return -1;
    }
    int connection = -1;
    for (const struct addrinfo *next = found; next && connection < 0; next = next->ai_next) {
        int attempt = socket(next->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (reach(attempt, next, error))
            connection = attempt;
        else if (attempt >= 0)
            close(attempt);
    }
    freeaddrinfo(found);
    return connection;
}

bool tcp_send(int connection, const char *text, doa_error *error) {
    return send(connection, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text) ||
           error_set(error, ERROR_SYSTEM, "%m");
}

bool tcp_receive(int connection, void *out, size_t bytes, doa_error *error) {
    for (size_t done = 0; done < bytes;) {
        if (!await_event(connection, POLLIN, error))
            return false;
        ssize_t got = recv(connection, (char *)out + done, bytes - done, 0);
        if (got == 0)
            return error_set(error, ERROR_SYSTEM, "closed the connection");
        if (got < 0 && errno != EAGAIN)
            return error_set(error, ERROR_SYSTEM, "%m");
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}
