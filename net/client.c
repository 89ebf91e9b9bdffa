/* Turns the daemon's settings for a socket into those of its peer. */
#include "net/internal.h"

#include <limits.h>
#include <string.h>

static const config_socket_type PEER_TYPES[] = {
    [SOCKET_PULL] = SOCKET_PUSH,
    [SOCKET_SUB] = SOCKET_PUB,
    [SOCKET_PUB] = SOCKET_SUB,
    [SOCKET_PUSH] = SOCKET_PULL,
};

/* Nobody can connect to a wildcard. */
static const struct {
    const char *theirs, *ours;
} HOSTS[] = {
    {"tcp://*:", "tcp://127.0.0.1:"},
    {"tcp://0.0.0.0:", "tcp://127.0.0.1:"},
    {"tcp://[::]:", "tcp://[::1]:"},
};

static const char *peer_endpoint(const char *endpoint, char buffer[PATH_MAX]) {
    for (size_t i = 0; i < sizeof HOSTS / sizeof *HOSTS; i++) {
        size_t length = strlen(HOSTS[i].theirs);
        if (strncmp(endpoint, HOSTS[i].theirs, length) == 0) {
            snprintf(buffer, PATH_MAX, "%s%s", HOSTS[i].ours, endpoint + length);
            return buffer;
        }
    }
    return endpoint;
}

static bool find_daemon_key(const config_socket *daemon_side, net_client_keys keys,
                            key_pair *daemon, doa_error *error) {
    if (!keys.secret_key_file)
        return error_set(error, ERROR_BAD_CONFIG, "%s has CURVE, so a client needs a secret key",
                         daemon_side->endpoint);
    if (!keys.daemon_key)
        return key_pair_load(daemon_side->curve.secret_key_file, daemon, error);
    if (!config_is_key(keys.daemon_key))
        return error_set(error, ERROR_BAD_CONFIG, "the daemon's key must be %d characters of Z85",
                         CURVE_KEY_LENGTH);
    memcpy(daemon->public_key.text, keys.daemon_key, sizeof daemon->public_key.text);
    return true;
}

net_socket *net_open_client(net *owner, const config_socket *daemon_side, net_client_keys keys,
                            net_limits limits, doa_error *error) {
    char endpoint[PATH_MAX];
    config_socket settings = {.endpoint = daemon_side->endpoint,
                              .bind = !daemon_side->bind,
                              .type = PEER_TYPES[daemon_side->type],
                              .insecure = daemon_side->insecure};
    if (!settings.bind)
        settings.endpoint = peer_endpoint(settings.endpoint, endpoint);
    key_pair daemon;
    const char *daemon_key = daemon.public_key.text;
    if (daemon_side->curve.secret_key_file) {
        if (!find_daemon_key(daemon_side, keys, &daemon, error))
            return NULL;
        settings.curve = (config_curve){keys.secret_key_file, 1, &daemon_key};
    }
    if (config_may_open(&settings))
        return net_open(owner, &settings, limits, error);
    error_set(error, ERROR_BAD_CONFIG,
              "the daemon connects, so this side would bind %s, which is open to other machines; "
              "give that socket \"curve\" or \"insecure\": true in the config",
              settings.endpoint);
    return NULL;
}
