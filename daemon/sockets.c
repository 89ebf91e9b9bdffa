#include "daemon/sockets.h"

#include "core/clock.h"
#include "daemon/log.h"
#include "daemon/units.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* ZeroMQ counts messages for each peer, so each mark follows from the size of a message. */
enum {
    INPUT_QUEUE_BYTES = 768 << 20,
    INPUT_QUEUE_MIN = 2,
    INPUT_QUEUE_MAX = 4096,
    PUSH_QUEUE = 1000,
    PUB_JSON_QUEUE = 1 << 17, /* the answers to the largest bundle of small frames */
    PUB_BINARY_QUEUE = 1 << 13,
    SPECTRUM_QUEUE_MIN = 8,
    SPECTRUM_QUEUE_PER_ARRAY = 2,
};
/* Cutting such a subscriber off frees its queue, in which status would pile up for days. */
enum { STALLED_SUBSCRIBER_MS = 300000 };
enum { PUB_LINGER_MS = 500, MAX_WANTED = 2 * MAX_SOCKETS };

typedef struct {
    net_socket *socket;
    config_socket_type type;
    bool wanted;
} open_socket;

struct sockets {
    net *network;
    size_t open_count;
    open_socket open[3 * MAX_WANTED]; /* those of two configs, and of the way back */
    net_socket *wanted[MAX_WANTED];   /* the inputs, then the outputs */
    size_t input_count;
};

static size_t socket_count(const doa_config *config) {
    return config->input_count + config->output_count;
}

static const config_socket *settings_at(const doa_config *config, size_t i) {
    return i < config->input_count ? &config->inputs[i] : &config->outputs[i - config->input_count];
}

static int queue_messages(const config_socket *settings, const doa_config *config) {
    if (settings->spectrum_hz > 0) {
        return MAX(SPECTRUM_QUEUE_PER_ARRAY * (int)config->array_count, SPECTRUM_QUEUE_MIN);
    }
    if (settings->type == SOCKET_PUSH) {
        return PUSH_QUEUE;
    }
    if (settings->type == SOCKET_PUB) {
        return settings->encoding == ENCODING_JSON ? PUB_JSON_QUEUE : PUB_BINARY_QUEUE;
    }
    int messages = INPUT_QUEUE_BYTES / config->max_message_bytes;
    return MIN(MAX(messages, INPUT_QUEUE_MIN), INPUT_QUEUE_MAX);
}

static net_limits limits_of(const config_socket *settings, const doa_config *config) {
    bool is_input = settings->type == SOCKET_PULL || settings->type == SOCKET_SUB;
    return (net_limits){queue_messages(settings, config), is_input ? config->max_message_bytes : 0,
                        settings->type == SOCKET_PUB ? STALLED_SUBSCRIBER_MS : 0};
}

static bool can_serve(const net_socket *socket, const doa_config *config, size_t i) {
    const config_socket *settings = settings_at(config, i);
    return net_can_become(socket, settings, limits_of(settings, config));
}

bool sockets_would_keep(const net_socket *socket, const doa_config *config) {
    for (size_t i = 0; i < socket_count(config); i++)
        if (can_serve(socket, config, i))
            return true;
    return false;
}

static net_socket *claim(sockets *self, const doa_config *config, size_t i) {
    for (open_socket *entry = self->open; entry < self->open + self->open_count; entry++)
        if (!entry->wanted && can_serve(entry->socket, config, i)) {
            entry->wanted = true;
            return entry->socket;
        }
    return NULL;
}

/* Whether a socket that is on its way out may hold this port or path. */
static bool is_in_the_way(const sockets *self, const char *endpoint) {
    for (const open_socket *entry = self->open; entry < self->open + self->open_count; entry++)
        if (!entry->wanted &&
            strcmp(strrchr(net_endpoint(entry->socket), ':'), strrchr(endpoint, ':')) == 0)
            return true;
    return false;
}

static bool open_missing(sockets *self, const doa_config *config, doa_error *error) {
    for (size_t i = 0; i < socket_count(config); i++) {
        const config_socket *settings = settings_at(config, i);
        if (self->wanted[i] || is_in_the_way(self, settings->endpoint))
            continue;
        self->wanted[i] = net_open(self->network, settings, limits_of(settings, config), error);
        if (!self->wanted[i])
            return false;
        self->open[self->open_count++] = (open_socket){self->wanted[i], settings->type, true};
    }
    return true;
}

static void close_socket(const open_socket *entry, int push_linger_ms) {
    int other_linger_ms = entry->type == SOCKET_PUB ? PUB_LINGER_MS : 0;
    net_close(entry->socket, entry->type == SOCKET_PUSH ? push_linger_ms : other_linger_ms);
}

static void close_unwanted(sockets *self) {
    size_t kept = 0;
    for (const open_socket *entry = self->open; entry < self->open + self->open_count; entry++) {
        if (entry->wanted) {
            self->open[kept++] = *entry;
            continue;
        }
        if (entry->type == SOCKET_PUSH)
            log_line(LOG_NOTICE, "closing %s: answers still queued for it in %d s are lost",
                     net_endpoint(entry->socket), PUSH_PATIENCE_MS / 1000);
        close_socket(entry, PUSH_PATIENCE_MS);
    }
    self->open_count = kept;
}

bool sockets_switch(sockets *self, const doa_config *config, doa_error *error) {
    self->input_count = config->input_count;
    for (size_t i = 0; i < self->open_count; i++)
        self->open[i].wanted = false;
    for (size_t i = 0; i < socket_count(config); i++)
        self->wanted[i] = claim(self, config, i);
    /* What can be opened beside the old sockets comes first: if that fails, no peer notices. */
    if (!open_missing(self, config, error))
        return false;
    close_unwanted(self);
    if (!open_missing(self, config, error))
        return false;
    for (size_t i = 0; i < socket_count(config); i++)
        net_become(self->wanted[i], settings_at(config, i));
    return true;
}

net_socket *const *sockets_inputs(const sockets *self) {
    return self->wanted;
}

net_socket *const *sockets_outputs(const sockets *self) {
    return self->wanted + self->input_count;
}

net *sockets_network(const sockets *self) {
    return self->network;
}

static void log_notice(const char *endpoint, const char *what, bool is_loss) {
    static log_ration rations[2];
    if (log_allows(&rations[is_loss]))
        log_line(is_loss ? LOG_WARNING : LOG_NOTICE, "%s: %s", endpoint, what);
}

sockets *sockets_create(doa_error *error) {
    sockets *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    self->network = net_create(log_notice, error);
    if (self->network)
        return self;
    free(self);
    return NULL;
}

/* ZeroMQ does not say whether a queue got out, but the time that it lingered does. That needs a
 * push output to linger clearly longer than a pub output. */
bool sockets_destroy(sockets *self, int64_t deadline_ns) {
    if (!self)
        return true;
    int64_t start_ns = monotonic_ns();
    int64_t linger_ms = (deadline_ns - start_ns) / NS_PER_MS;
    linger_ms = linger_ms < 2 * PUB_LINGER_MS ? 2 * PUB_LINGER_MS : linger_ms;
    bool has_push = false;
    for (size_t i = 0; i < self->open_count; i++) {
        has_push |= self->open[i].type == SOCKET_PUSH;
        close_socket(&self->open[i], (int)linger_ms);
    }
    net_destroy(self->network);
    free(self);
    return !has_push || monotonic_ns() - start_ns < (linger_ms - 1) * NS_PER_MS;
}
