#include "daemon/http.h"

#include "daemon/assets.h"
#include "daemon/hosts.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IDLE_TIMEOUT_S = 10 };

static const char PLAIN[] = "text/plain; charset=utf-8", JSON[] = "application/json";
static const char LIVE[] = "/live/";

typedef struct {
    unsigned code;
    const char *type;
    char *body; /* owned; NULL where memory ran out */
} page;

static page text_page(unsigned code, const char *line) {
    char *body;
    return (page){code, PLAIN, asprintf(&body, "%s\n", line) < 0 ? NULL : body};
}

static page live_page(const http *self, struct MHD_Connection *connection, const char *name) {
    const doa_config *config = self->current->config;
    const config_array *array = config_find_array(config, name);
    if (!array)
        return text_page(MHD_HTTP_NOT_FOUND, "No array has this name.");
    const char *have = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "have");
    return (page){MHD_HTTP_OK, JSON,
                  views_look(self->viewers, (size_t)(array - config->arrays), array,
                             have && *have ? strtoull(have, NULL, 10) : HAS_NO_SPECTRUM)};
}

static bool is_reading(const char *method) {
    return strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
}

static page find_page(const http *self, struct MHD_Connection *connection, const char *method,
                      const char *path) {
    const report *current = self->current;
    if (!host_is_allowed(&current->config->http,
                         MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"))) {
        return text_page(
            MHD_HTTP_MISDIRECTED_REQUEST,
            "doad answers to localhost, to IP addresses and to the names in http.hosts.");
    }
    if (!is_reading(method))
        return text_page(MHD_HTTP_METHOD_NOT_ALLOWED, "These pages are read-only.");
    if (strcmp(path, "/status") == 0)
        return (page){MHD_HTTP_OK, JSON, report_status(current)};
    if (strcmp(path, "/metrics") == 0)
        return (page){MHD_HTTP_OK, "text/plain; version=0.0.4", report_metrics(current)};
    if (strcmp(path, "/healthz") == 0)
        return *current->problem ? text_page(MHD_HTTP_SERVICE_UNAVAILABLE, current->problem)
                                 : text_page(MHD_HTTP_OK, "ok");
    if (strncmp(path, LIVE, strlen(LIVE)) == 0)
        return live_page(self, connection, path + strlen(LIVE));
    const asset *file = asset_find(path);
    return file ? (page){MHD_HTTP_OK, file->type, strdup(file->text)}
                : text_page(MHD_HTTP_NOT_FOUND, "doad serves /, /status, /metrics and /healthz.");
}

static enum MHD_Result send_page(struct MHD_Connection *connection, page found) {
    struct MHD_Response *response =
        found.body
            ? MHD_create_response_from_buffer(strlen(found.body), found.body, MHD_RESPMEM_MUST_FREE)
            : NULL;
    if (!response) {
        free(found.body);
        return MHD_NO;
    }
    bool queued =
        MHD_add_response_header(response, "Content-Type", found.type) &&
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff") &&
        MHD_add_response_header(response, "Content-Security-Policy", "default-src 'self'") &&
        MHD_add_response_header(response, "Cache-Control", "no-store") &&
        MHD_add_response_header(response, "Allow", "GET, HEAD") &&
        MHD_queue_response(connection, found.code, response);
    MHD_destroy_response(response);
    return queued ? MHD_YES : MHD_NO;
}

static int descriptor_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void note_connection(void *context, struct MHD_Connection *connection, void **own,
                            enum MHD_ConnectionNotificationCode change) {
    (void)own;
    (change == MHD_CONNECTION_NOTIFY_STARTED ? visitors_hear_from
                                             : visitors_forget)(context, descriptor_of(connection));
}

/* The library closes a connection that is answered on the first call, before any body is read. That
 * suits only a request that is refused anyway. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_bytes, void **request) {
    (void)version, (void)upload;
    http *self = context;
    if (is_reading(method) && (!*request || *upload_bytes > 0)) {
        *request = self;
        *upload_bytes = 0;
        return MHD_YES;
    }
    visitors_hear_from(&self->clients, descriptor_of(connection));
    return send_page(connection, find_page(self, connection, method, path));
}

/* The library's own bind would not tell why it failed. */
static int listen_at(const config_http *settings, doa_error *error) {
    int yes = 1;
    int listener = socket(settings->address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(listener, (const struct sockaddr *)&settings->address, sizeof settings->address) ==
            0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    error_set(error, ERROR_SYSTEM, "http.listen: cannot listen on %s: %m", settings->listen);
    if (listener >= 0)
        close(listener);
    return -1;
}

bool http_switch(http *self, const config_http *settings, doa_error *error) {
    if (self->server && settings->listen &&
        memcmp(&self->address, &settings->address, sizeof self->address) == 0)
        return true;
    http_close(self);
    if (!settings->listen)
        return true;
    int listener = listen_at(settings, error);
    if (listener < 0)
        return false;
    self->address = settings->address;
    self->server = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, answer, self, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S,
        MHD_OPTION_NOTIFY_CONNECTION, note_connection, &self->clients, MHD_OPTION_END);
    return self->server ||
           error_set(error, ERROR_SYSTEM, "http.listen: cannot serve on %s", settings->listen);
}

void http_close(http *self) {
    if (self->server)
        MHD_stop_daemon(self->server);
    self->server = NULL;
}

int http_fd(const http *self) {
    return self->server ? MHD_get_daemon_info(self->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd
                        : -1;
}

int http_timeout_ms(const http *self, int longest_ms) {
    MHD_UNSIGNED_LONG_LONG wanted_ms;
    if (!self->server || !MHD_get_timeout(self->server, &wanted_ms))
        return longest_ms;
    return wanted_ms < (unsigned)longest_ms ? (int)wanted_ms : longest_ms;
}

void http_serve(http *self, const report *current, views *viewers) {
    self->current = current;
    self->viewers = viewers;
    if (self->server)
        MHD_run(self->server);
    self->current = NULL;
}
