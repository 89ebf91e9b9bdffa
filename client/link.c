#include "client/link.h"

#include "client/ipc.h"
#include "core/clock.h"
#include "proto/ring.h"

#include <math.h>
#include <unistd.h>

enum { SEND_QUEUE_MESSAGES = 1000, RECEIVE_QUEUE_MESSAGES = 100000, QUIET_WAIT_S = 2 };

static bool open_link(daemon_link *self, const link_settings *asked, int queue_messages,
                      doa_error *error) {
    config_socket settings = *self->daemon_side;
    self->settings = *asked;
    if (asked->endpoint)
        settings.endpoint = asked->endpoint;
    if (settings.curve.secret_key_file && !asked->keys.secret_key_file)
        return error_set(error, ERROR_BAD_CONFIG,
                         "%s has CURVE, so name your secret key file with %s", settings.endpoint,
                         asked->key_option);
    self->network = net_create(asked->hear, error);
    if (!self->network)
        return false;
    net_limits limits = {.queue_messages = queue_messages};
    self->socket = net_open_client(self->network, &settings, asked->keys, limits, error);
    return self->socket != NULL;
}

static int suitability(const config_socket *socket, bool shared_memory) {
    if (socket->raw.array || socket->spectrum_hz > 0 ||
        (shared_memory && !ring_suits_input(socket)))
        return 0;
    /* Reading a push output takes answers away from its own reader. */
    bool best_type = socket->type == SOCKET_PULL || socket->type == SOCKET_PUB;
    return 1 + 4 * best_type + 2 * socket->bind + !socket->curve.secret_key_file;
}

static const config_socket *choose(const config_socket *list, size_t count,
                                   const link_settings *settings, doa_error *error) {
    double index = settings->socket;
    if (index >= (double)count) {
        error_set(error, ERROR_BAD_CONFIG, "%s counts from 0, and the config has %zu",
                  settings->socket_option, count);
        return NULL;
    }
    const config_socket *best = list;
    for (size_t i = 1; i < count; i++)
        if (suitability(&list[i], settings->shared_memory) >
            suitability(best, settings->shared_memory))
            best = &list[i];
    return isnan(index) ? best : &list[(size_t)index];
}

const config_socket *link_choose_output(const link_settings *settings, doa_error *error) {
    const doa_config *config = settings->config;
    const config_socket *output = choose(config->outputs, config->output_count, settings, error);
    if (!output || output->spectrum_hz == 0)
        return output;
    error_set(error, ERROR_BAD_CONFIG,
              "%s carries spectra alone; use an output without spectrum_hz", output->endpoint);
    return NULL;
}

bool link_to_input(daemon_link *self, const link_settings *settings, doa_error *error) {
    const doa_config *config = settings->config;
    self->daemon_side = choose(config->inputs, config->input_count, settings, error);
    if (!self->daemon_side)
        return false;
    if (self->daemon_side->raw.array)
        return error_set(error, ERROR_BAD_CONFIG,
                         "%s is a raw input, and these frames have headers; add an input "
                         "without \"raw\"",
                         self->daemon_side->endpoint);
    config_socket reached = *self->daemon_side;
    reached.endpoint = settings->endpoint != NULL ? settings->endpoint : reached.endpoint;
    if (settings->shared_memory && !ring_suits_input(&reached)) {
        return error_set(error, ERROR_BAD_CONFIG,
                         "shared memory needs a pull input that binds ipc://, and %s is none",
                         reached.endpoint);
    }
    return open_link(self, settings, SEND_QUEUE_MESSAGES, error);
}

bool link_to_output(daemon_link *self, const link_settings *settings, doa_error *error) {
    self->daemon_side = link_choose_output(settings, error);
    return self->daemon_side && open_link(self, settings, RECEIVE_QUEUE_MESSAGES, error);
}

bool link_keep_waiting(daemon_link *self, double limit_s, doa_error *error) {
    const char *endpoint = net_endpoint(self->socket);
    /* Where this side binds, the refused peer may be anybody. */
    if (net_count(self->network).notices > 0 && self->daemon_side->bind)
        return error_set(error, ERROR_SYSTEM, "the daemon at %s refused the connection", endpoint);
    if (self->daemon_side->bind && ipc_is_forbidden(endpoint))
        return error_set(error, ERROR_SYSTEM,
                         "no permission to connect to %s; join the group that owns it", endpoint);
    if (self->waiting_since_ns == 0)
        self->waiting_since_ns = monotonic_ns();
    double waited_s = seconds_since(self->waiting_since_ns);
    if (limit_s > 0 && waited_s > limit_s)
        return error_set(error, ERROR_SYSTEM, "no response from %s in %g s; is doad running?",
                         endpoint, limit_s);
    if (waited_s > QUIET_WAIT_S && !self->wait_noted && self->settings.note) {
        self->settings.note("waiting for the daemon at %s", endpoint);
        self->wait_noted = true;
    }
    return true;
}

bool link_interrupted(const daemon_link *self) {
    return self->settings.interrupted && self->settings.interrupted(self->settings.context);
}

void link_await_peer(daemon_link *self) {
    enum { PATIENCE_MS = 1000, SUBSCRIPTION_MS = 20, US_PER_MS = 1000 };
    for (int ms = 0; self->daemon_side->bind && ms < PATIENCE_MS; ms++) {
        if (net_count(self->network).handshakes > 0) {
            usleep(SUBSCRIPTION_MS * US_PER_MS); /* nothing confirms a subscription */
            return;
        }
        usleep(US_PER_MS);
    }
}

void link_end_wait(daemon_link *self) {
    self->waiting_since_ns = 0;
}

void link_close(daemon_link *self, int linger_ms) {
    net_close(self->socket, linger_ms);
    net_destroy(self->network);
    self->socket = NULL;
    self->network = NULL;
}
