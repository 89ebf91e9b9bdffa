/* The rules for inputs, outputs and the HTTP listener. */
#include "config/rules.h"

#include "dsp/covariance/staging.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/un.h>

static const char TCP[] = "tcp://", IPC[] = "ipc://";

typedef struct {
    char host[256];
    uint16_t port;
    struct sockaddr_storage address; /* of no family where the host is a name */
    bool loopback;
} host_port;

static void resolve_numeric(host_port *self) {
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(self->port)};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = htons(self->port)};
    char bare[INET6_ADDRSTRLEN];
    int length = 0;
    if (strcmp(self->host, "*") == 0 || inet_pton(AF_INET, self->host, &v4.sin_addr) == 1) {
        memcpy(&self->address, &v4, sizeof v4);
        self->loopback = ntohl(v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    } else if (sscanf(self->host, "[%45[^]]]%n", bare, &length) == 1 && !self->host[length] &&
               inet_pton(AF_INET6, bare, &v6.sin6_addr) == 1) {
        memcpy(&self->address, &v6, sizeof v6);
        self->loopback = IN6_IS_ADDR_LOOPBACK(&v6.sin6_addr);
    }
}

static bool parse_host_port(const char *text, host_port *self) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || colon - text >= (ptrdiff_t)sizeof self->host)
        return false;
    char *end;
    long port = strtol(colon + 1, &end, 10);
    if (!isdigit((unsigned char)colon[1]) || *end || port < 1 || port > UINT16_MAX)
        return false;

    *self = (host_port){.port = (uint16_t)port};
    for (size_t i = 0; text + i < colon; i++) {
        if (!isalnum((unsigned char)text[i]) && !strchr(".-_*:[]%", text[i]))
            return false;
        self->host[i] = text[i];
    }
    /* ZeroMQ looks up no names when it binds. */
    if (strcmp(self->host, "localhost") == 0)
        strncpy(self->host, "127.0.0.1", sizeof self->host);
    resolve_numeric(self);
    return true;
}

static bool is_local(const char *endpoint) {
    host_port place;
    if (strncmp(endpoint, TCP, strlen(TCP)) != 0)
        return strncmp(endpoint, IPC, strlen(IPC)) == 0;
    return parse_host_port(endpoint + strlen(TCP), &place) &&
           (place.loopback || strcmp(place.host, "lo") == 0);
}

bool config_may_open(const config_socket *socket) {
    return !socket->bind || socket->curve.secret_key_file || socket->insecure ||
           is_local(socket->endpoint);
}

static bool fail_open_port(config_reader *reader, const char *key, const char *remedy) {
    return reader_fail(reader, key, "is open to other machines; bind 127.0.0.1, or add %s", remedy);
}

static const char *tcp_endpoint(config_reader *reader, const host_port *place) {
    return reader_format(reader, "%s%s:%u", TCP, place->host, place->port);
}

static bool finish_tcp(config_reader *reader, config_socket *socket, const char *key) {
    host_port place;
    if (!parse_host_port(socket->endpoint + strlen(TCP), &place))
        return reader_fail(reader, key, "must be tcp://HOST:PORT, with a port from 1 to 65535");
    if (!socket->bind && strchr(place.host, '*'))
        return reader_fail(reader, key, "must name a host; * is for bind");
    if (!config_may_open(socket))
        return fail_open_port(reader, key, "\"curve\" or \"insecure\": true");
    socket->endpoint = tcp_endpoint(reader, &place);
    return socket->endpoint;
}

static bool finish_ipc(config_reader *reader, config_socket *socket, const char *key) {
    const size_t max_length = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    const char *path = socket->endpoint + strlen(IPC);
    if (!path[0] || path[0] == '*')
        return reader_fail(reader, key, "must name a path after ipc://");
    if (path[0] != '@' && !(path = reader_absolute_path(reader, path)))
        return false;
    if (strlen(path) > max_length)
        return reader_fail(reader, key, "a socket's path has at most %zu bytes, unlike %s",
                           max_length, path);
    socket->endpoint = reader_format(reader, "%s%s", IPC, path);
    return socket->endpoint;
}

static bool finish_endpoint(config_reader *reader, config_socket *socket, const char *key) {
    if (strncmp(socket->endpoint, TCP, strlen(TCP)) == 0)
        return finish_tcp(reader, socket, key);
    if (strncmp(socket->endpoint, IPC, strlen(IPC)) == 0)
        return finish_ipc(reader, socket, key);
    return reader_fail(reader, key, "must begin with tcp:// or ipc://");
}

/* The sockets that are yet to be read have no endpoint. */
static bool check_apart(config_reader *reader, const config_socket *socket, const char *key,
                        const char *list, const config_socket *others, size_t count) {
    for (size_t i = 0; i < count && others[i].endpoint && &others[i] != socket; i++)
        if (strcmp(others[i].endpoint, socket->endpoint) == 0)
            return reader_fail(reader, key, "%s[%zu] has the same endpoint", list, i);
    return true;
}

static bool check_unique(config_reader *reader, const config_socket *socket, const char *key) {
    const doa_config *config = reader->config;
    return check_apart(reader, socket, key, "inputs", config->inputs, config->input_count) &&
           check_apart(reader, socket, key, "outputs", config->outputs, config->output_count);
}

bool finish_socket(config_reader *reader, const cJSON *json, void *owner) {
    (void)json;
    config_socket *socket = owner;
    if (!socket->bind_to == !socket->connect_to)
        return reader_fail(reader, NULL, "needs either bind or connect");
    socket->bind = socket->bind_to;
    if (!socket->bind && socket->curve.peer_key_count > 1)
        return reader_fail(reader, "curve.peer_keys",
                           "must hold one key when connecting: the server's");

    const char *key = socket->bind ? "bind" : "connect";
    const char **stated = socket->bind ? &socket->bind_to : &socket->connect_to;
    socket->endpoint = *stated;
    if (!finish_endpoint(reader, socket, key))
        return false;
    *stated = socket->endpoint;
    return check_unique(reader, socket, key);
}

/* The config has to say what a header would. */
static bool check_raw_signal(config_reader *reader, const config_raw *raw) {
    const array_settings *settings = &raw->array->settings;
    bool wideband = settings->wideband, real = !sample_is_complex(raw->type);
    if (wideband && raw->sample_rate_hz == 0)
        return reader_fail(reader, "sample_rate_hz", "is required for a wideband array");
    if (real && !wideband)
        return reader_fail(reader, "sample_type", "is real, which needs a wideband array");
    if (raw->snapshots < settings->fft_size)
        return reader_fail(reader, "snapshots", "must be at least the fft_size, %u",
                           settings->fft_size);
    return real || settings->frequency_hz > 0 ||
           reader_fail(reader, "array", "needs a frequency_hz, since a raw stream states none");
}

/* Every frame of the stream has the same header, so one that the array refuses is a bad config. */
static bool check_raw_frames(config_reader *reader, const config_raw *raw) {
    array_plan *plan = plan_create(&raw->array->settings);
    if (!plan) {
        return error_no_memory(reader->error);
    }
    doa_frame header = config_raw_header(raw);
    admission admitted;
    doa_error cause;
    bool admits = staging_admit(plan, &header, &admitted, &cause);
    plan_destroy(plan);
    return admits || reader_fail(reader, NULL, "every frame would be refused: %s", cause.message);
}

doa_frame config_raw_header(const config_raw *raw) {
    return (doa_frame){.type = raw->type,
                       .interleaved = true,
                       .array_id = raw->array->id,
                       .channels = raw->channels,
                       .snapshots = raw->snapshots,
                       .sample_rate_hz = raw->sample_rate_hz};
}

bool finish_raw(config_reader *reader, const cJSON *json, void *owner) {
    (void)json;
    config_raw *raw = &((config_socket *)owner)->raw;
    if (raw->split_snapshots && ((config_socket *)owner)->type == SOCKET_SUB) {
        return reader_fail(reader, "split_snapshots",
                           "needs \"socket\": \"pull\", since a sub can miss messages");
    }
    raw->array = config_find_array(reader->config, raw->array_name);
    if (!raw->array)
        return reader_fail(reader, "array", "no array has this name");
    if (!check_raw_signal(reader, raw))
        return false;

    const array_settings *settings = &raw->array->settings;
    raw->channels = settings->elements;
    for (uint32_t i = 0; settings->channels && i < settings->elements; i++)
        raw->channels = MAX(raw->channels, settings->channels[i] + 1);
    size_t bytes = sample_bytes(raw->type) * raw->channels * raw->snapshots;
    if (bytes > reader->config->max_message_bytes)
        return reader_fail(reader, "snapshots",
                           "makes frames of %zu bytes, above max_message_bytes", bytes);
    return check_raw_frames(reader, raw);
}

bool finish_spectrum_hz(config_reader *reader, const cJSON *json, void *owner) {
    (void)json;
    const config_socket *socket = owner;
    return (socket->type == SOCKET_PUB && socket->encoding == ENCODING_JSON) ||
           reader_fail(reader, NULL, "needs \"socket\": \"pub\" and \"encoding\": \"json\"");
}

bool finish_host(config_reader *reader, const cJSON *json, void *owner) {
    (void)owner;
    const char *end = json->valuestring;
    while (isalnum((unsigned char)*end) || (*end && strchr(".-_", *end))) {
        end++;
    }
    return !*end || reader_fail(reader, NULL, "must be a host's name alone, such as doad.example");
}

bool finish_http(config_reader *reader, const cJSON *json, void *owner) {
    (void)json;
    config_http *http = &((doa_config *)owner)->http;
    host_port place;
    if (!parse_host_port(http->listen, &place) || place.address.ss_family == AF_UNSPEC)
        return reader_fail(reader, "listen",
                           "must be an IP address and a port, such as 127.0.0.1:5580");
    http->address = place.address;
    if (!place.loopback && !http->insecure)
        return fail_open_port(reader, "listen", "\"insecure\": true");
    config_socket listener = {.endpoint = tcp_endpoint(reader, &place)};
    return listener.endpoint && check_unique(reader, &listener, "listen");
}
