/* The read-only pages. It has no thread: requests are answered inside `http_serve`. */
#ifndef DAEMON_HTTP_H
#define DAEMON_HTTP_H

#include "daemon/report.h"
#include "daemon/views.h"
#include "daemon/visitors.h"

/* Starts as all zeros, which listens nowhere. */
typedef struct {
    struct MHD_Daemon *server;
    struct sockaddr_storage address;
    const report *current;
    views *viewers;
    visitors clients;
} http;

/* Listens where `settings` says, or nowhere. An unchanged listener stays open. */
bool http_switch(http *self, const config_http *settings, doa_error *error);
void http_close(http *self);

/* Call `http_serve` when this descriptor is readable, or after this time at the latest. */
int http_fd(const http *self); /* -1 for none */
int http_timeout_ms(const http *self, int longest_ms);
void http_serve(http *self, const report *current, views *viewers);

#endif
