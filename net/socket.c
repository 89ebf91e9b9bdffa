#include "net/internal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const int ZMQ_TYPES[] = {
    [SOCKET_PULL] = ZMQ_PULL,
    [SOCKET_SUB] = ZMQ_SUB,
    [SOCKET_PUB] = ZMQ_PUB,
    [SOCKET_PUSH] = ZMQ_PUSH,
};

/* A peer whose host has vanished is given up after half a minute of silence. */
enum { KEEPALIVE_IDLE_S = 15, KEEPALIVE_INTERVAL_S = 5, KEEPALIVE_PROBES = 3 };
/* Left to itself, the kernel would queue megabytes of stale spectra behind ZeroMQ's few. */
enum { SPECTRUM_BUFFER_BYTES = 128 << 10 };

/* Only an output of spectra needs to know of its subscribers. */
static int zmq_type_of(const config_socket *settings) {
    return settings->type == SOCKET_PUB && settings->spectrum_hz > 0 ? ZMQ_XPUB
                                                                     : ZMQ_TYPES[settings->type];
}

static bool publishes(const net_socket *self) {
    return self->type == ZMQ_PUB || self->type == ZMQ_XPUB;
}

static bool set_number(net_socket *self, int option, int value) {
    return zmq_setsockopt(self->handle, option, &value, sizeof value) == 0;
}

static bool set_wide(net_socket *self, int option, int64_t value) {
    return zmq_setsockopt(self->handle, option, &value, sizeof value) == 0;
}

static bool set_text(net_socket *self, int option, const char *text) {
    return zmq_setsockopt(self->handle, option, text, strlen(text)) == 0;
}

static bool set_queue(net_socket *self) {
    /* A sender gets nothing but handshakes and subscriptions. */
    enum { SENDER_MAX_PART_BYTES = 4096 };
    if (publishes(self) || self->type == ZMQ_PUSH)
        return set_number(self, ZMQ_SNDHWM, self->limits.queue_messages) &&
               set_wide(self, ZMQ_MAXMSGSIZE, SENDER_MAX_PART_BYTES) &&
               set_wide(self, ZMQ_AFFINITY, 1);
    int64_t max_bytes = self->limits.max_part_bytes;
    return set_number(self, ZMQ_RCVHWM, self->limits.queue_messages) &&
           set_wide(self, ZMQ_MAXMSGSIZE, max_bytes > 0 ? max_bytes : -1) &&
           set_wide(self, ZMQ_AFFINITY, (INT64_C(1) << self->owner->io_threads) - 2) &&
           (self->type != ZMQ_SUB || set_text(self, ZMQ_SUBSCRIBE, ""));
}

static bool set_transport(net_socket *self) {
    return set_number(self, ZMQ_SNDBUF, self->type == ZMQ_XPUB ? SPECTRUM_BUFFER_BYTES : -1) &&
           set_number(self, ZMQ_IPV6, strchr(self->endpoint, '[') != NULL) &&
           /* Or it would queue for an absent subscriber, and replay all that later. */
           set_number(self, ZMQ_IMMEDIATE, publishes(self)) &&
           set_number(self, ZMQ_TCP_KEEPALIVE, true) &&
           set_number(self, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_IDLE_S) &&
           set_number(self, ZMQ_TCP_KEEPALIVE_INTVL, KEEPALIVE_INTERVAL_S) &&
           set_number(self, ZMQ_TCP_KEEPALIVE_CNT, KEEPALIVE_PROBES);
}

static bool set_curve(net_socket *self, const key_pair *keys) {
    /* A domain makes each of an input's handshakes wait for the watcher. */
    if (self->public_key.text[0] == '\0') {
        return !net_is_input(self) || set_text(self, ZMQ_ZAP_DOMAIN, self->name);
    }
    if (!set_text(self, ZMQ_CURVE_SECRETKEY, keys->secret_key.text))
        return false;
    if (self->bind)
        return set_number(self, ZMQ_CURVE_SERVER, true) &&
               set_text(self, ZMQ_ZAP_DOMAIN, self->name);
    return set_text(self, ZMQ_CURVE_PUBLICKEY, keys->public_key.text) &&
           set_text(self, ZMQ_CURVE_SERVERKEY, self->peer_keys[0].text);
}

/* Leaves the keys empty for a socket with no CURVE. */
static bool load_keys(const config_curve *curve, key_pair *keys, doa_error *error) {
    *keys = (key_pair){0};
    return !curve->secret_key_file || key_pair_load(curve->secret_key_file, keys, error);
}

static bool attach(net_socket *self, const config_socket *settings, doa_error *error) {
    key_pair keys;
    if (!load_keys(&settings->curve, &keys, error))
        return false;
    self->public_key = keys.public_key;
    net_become(self, settings);
    self->handle = zmq_socket(self->owner->context, self->type);
    if (!self->handle || !net_watch(self) || !set_queue(self) || !set_transport(self) ||
        !set_curve(self, &keys))
        return error_set(error, ERROR_SYSTEM, "cannot make a socket for %s: %s", self->endpoint,
                         zmq_strerror(errno));
    if (self->bind)
        return bind_without_harm(self->handle, self->endpoint, error);
    return zmq_connect(self->handle, self->endpoint) == 0 ||
           error_set(error, ERROR_SYSTEM, "cannot connect to %s: %s", self->endpoint,
                     zmq_strerror(errno));
}

net_socket *net_open(net *owner, const config_socket *settings, net_limits limits,
                     doa_error *error) {
    size_t endpoint_bytes = strlen(settings->endpoint) + 1;
    net_socket *self = calloc(1, sizeof *self + endpoint_bytes);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    memcpy(self->endpoint, settings->endpoint, endpoint_bytes);
    self->owner = owner;
    self->bind = settings->bind;
    self->type = zmq_type_of(settings);
    self->limits = limits;
    if (attach(self, settings, error))
        return self;
    net_close(self, 0);
    return NULL;
}

void net_close(net_socket *self, int linger_ms) {
    if (!self)
        return;
    if (self->handle) {
        net_unwatch(self);
        set_number(self, ZMQ_LINGER, linger_ms);
        zmq_close(self->handle);
    }
    net_forget_subscribers(self);
    free(self);
}

void *net_handle(const net_socket *self) {
    return self->handle;
}

const char *net_endpoint(const net_socket *self) {
    return self->endpoint;
}

bool net_revive(net_socket *self) {
    if (!self->abandoned)
        return false;
    /* Disconnecting throws away what has arrived and is not yet read. */
    zmq_pollitem_t unread = {.socket = self->handle, .events = ZMQ_POLLIN};
    if (zmq_poll(&unread, 1, 0) != 0)
        return true;
    self->abandoned = false;
    zmq_disconnect(self->handle, self->endpoint);
    if (zmq_connect(self->handle, self->endpoint) != 0)
        self->abandoned = true;
    return true;
}

static bool lists_key(const config_curve *curve, const curve_key *key) {
    for (size_t i = 0; i < curve->peer_key_count; i++)
        if (strcmp(curve->peer_keys[i], key->text) == 0)
            return true;
    return false;
}

static bool keeps_keys(const net_socket *self, const config_curve *curve) {
    key_pair keys;
    doa_error unused;
    if (!load_keys(curve, &keys, &unused) ||
        strcmp(keys.public_key.text, self->public_key.text) != 0)
        return false;
    for (size_t i = 0; i < self->peer_key_count; i++)
        if (!lists_key(curve, &self->peer_keys[i]))
            return false;
    return true;
}

bool net_can_become(const net_socket *self, const config_socket *settings, net_limits limits) {
    return strcmp(self->endpoint, settings->endpoint) == 0 && self->bind == settings->bind &&
           self->type == zmq_type_of(settings) &&
           self->limits.queue_messages == limits.queue_messages &&
           self->limits.max_part_bytes == limits.max_part_bytes &&
           keeps_keys(self, &settings->curve);
}

void net_become(net_socket *self, const config_socket *settings) {
    const config_curve *curve = &settings->curve;
    pthread_mutex_lock(&self->owner->lock);
    self->peer_key_count = curve->peer_key_count;
    for (size_t i = 0; i < curve->peer_key_count; i++)
        memcpy(self->peer_keys[i].text, curve->peer_keys[i], CURVE_KEY_LENGTH);
    pthread_mutex_unlock(&self->owner->lock);
}
