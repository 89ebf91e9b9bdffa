#include "ctl/tcp.h"

#include "core/clock.h"
#include "ctl/interrupt.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SILENCE_MS = 1000 * TCP_SILENCE_S };
/* A peer that has been told goodbye, and is quiet for this long, has nothing more to send. */
enum { PARTING_MS = 1000 };

static bool await_event(int connection, short event, int limit_ms, bool interruptible) {
    struct pollfd watched = {.fd = connection, .events = event};
    for (int waited_ms = 0; waited_ms < limit_ms && !(interruptible && console_interrupted());
         waited_ms += WAKE_PERIOD_MS) {
        if (poll(&watched, 1, WAKE_PERIOD_MS) > 0) {
            return true;
        }
    }
    return false;
}

static bool fail_for_silence(doa_error *error) {
    return error_set(error, ERROR_SYSTEM, "silent for %d s", TCP_SILENCE_S);
}

/* The kernel then tells a host that is gone from a server that has nothing to say. */
static void probe_when_idle(int connection) {
    setsockopt(connection, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(connection, IPPROTO_TCP, TCP_KEEPIDLE, &(int){TCP_SILENCE_S / 2}, sizeof(int));
    setsockopt(connection, IPPROTO_TCP, TCP_KEEPINTVL, &(int){1}, sizeof(int));
    setsockopt(connection, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){SILENCE_MS}, sizeof(int));
}

static bool reach(int connection, const struct addrinfo *address, doa_error *error) {
    if (connection < 0 ||
        (connect(connection, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)) {
        return error_set(error, ERROR_SYSTEM, "%m");
    }
    if (!await_event(connection, POLLOUT, SILENCE_MS, true)) {
        return fail_for_silence(error);
    }
    probe_when_idle(connection);
    int cause = 0;
    socklen_t bytes = sizeof cause;
    getsockopt(connection, SOL_SOCKET, SO_ERROR, &cause, &bytes);
    return cause == 0 || error_set(error, ERROR_SYSTEM, "%s", strerror(cause));
}

bool tcp_parse_address(const char *text, unsigned usual_port, tcp_address *out) {
    bool bracketed = text[0] == '[';
    const char *host = text + bracketed;
    size_t length = strcspn(host, bracketed ? "]" : ":/");
    const char *rest = host + length + (bracketed && host[length]);
    char *end = (char *)rest;
    long port = *rest == ':' ? strtol(rest + 1, &end, 10) : usual_port;
    if (length == 0 || length >= sizeof out->host || port < 1 || port > UINT16_MAX ||
        end[*end == '/'] != '\0') {
        return false;
    }
    *(char *)mempcpy(out->host, host, length) = '\0';
    out->port = (unsigned)port;
    return true;
}

int tcp_connect(const char *host, unsigned port, doa_error *error) {
    char service[16];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo *found, wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int cause = getaddrinfo(host, service, &wanted, &found);
    if (cause != 0) {
        error_set(error, ERROR_SYSTEM, "%s", gai_strerror(cause));
        return -1;
    }
    int connection = -1;
    for (const struct addrinfo *next = found; next && connection < 0; next = next->ai_next) {
        int attempt = socket(next->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (reach(attempt, next, error)) {
            connection = attempt;
        } else if (attempt >= 0) {
            close(attempt);
        }
    }
    freeaddrinfo(found);
    return connection;
}

bool tcp_send(int connection, const void *bytes, size_t count, doa_error *error) {
    return send(connection, bytes, count, MSG_NOSIGNAL) == (ssize_t)count ||
           error_set(error, ERROR_SYSTEM, "%m");
}

bool tcp_await_bytes(int connection, int limit_ms) {
    return await_event(connection, POLLIN, limit_ms, false);
}

bool tcp_receive(int connection, void *out, size_t bytes, doa_error *error) {
    for (size_t done = 0; done < bytes;) {
        if (!tcp_await_bytes(connection, SILENCE_MS)) {
            return fail_for_silence(error);
        }
        ssize_t got = recv(connection, (char *)out + done, bytes - done, 0);
        if (got == 0) {
            return error_set(error, ERROR_SYSTEM, "closed the connection");
        }
        if (got < 0 && errno != EAGAIN) {
            return error_set(error, ERROR_SYSTEM, "%m");
        }
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

void tcp_hang_up(int connection, const void *farewell, size_t bytes) {
    doa_error ignored;
    char unwanted[64 << 10];
    int64_t until_ns = monotonic_ns() + SILENCE_MS * INT64_C(1000000);
    bool open =
        tcp_send(connection, farewell, bytes, &ignored) && shutdown(connection, SHUT_WR) == 0;
    while (open && monotonic_ns() < until_ns) {
        open = tcp_await_bytes(connection, PARTING_MS) &&
               recv(connection, unwanted, sizeof unwanted, 0) > 0;
    }
    close(connection);
}
