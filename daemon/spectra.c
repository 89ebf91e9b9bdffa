#include "daemon/spectra.h"

#include "core/clock.h"
#include "daemon/units.h"
#include "proto/json.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef struct {
    net_socket *socket;
    int64_t interval_ns;
    int64_t due_ns[MAX_ARRAYS];
} spectrum_output;

struct spectra {
    const doa_config *config;
    pthread_mutex_t lock; /* of the sockets */
    size_t count;
    spectrum_output list[MAX_SOCKETS];
};

spectra *spectra_create(doa_error *error) {
    spectra *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void spectra_destroy(spectra *self) {
    if (self)
        pthread_mutex_destroy(&self->lock);
    free(self);
}

void spectra_attach(spectra *self, const doa_config *config, net_socket *const *opened) {
    self->config = config;
    self->count = 0;
    for (size_t i = 0; i < config->output_count; i++) {
        if (config->outputs[i].spectrum_hz == 0)
            continue;
        spectrum_output *to = &self->list[self->count++];
        to->socket = opened[i];
        to->interval_ns = (int64_t)(NS_PER_S / config->outputs[i].spectrum_hz);
        memset(to->due_ns, 0, config->array_count * sizeof *to->due_ns);
    }
}

/* A spectrum that came late lets the next come as much earlier, or jitter would halve the rate. */
static bool takes_turn(spectrum_output *to, size_t array_index, int64_t now_ns) {
    int64_t *due_ns = &to->due_ns[array_index];
    if (now_ns < *due_ns)
        return false;
    *due_ns = MAX(*due_ns, now_ns - to->interval_ns / 4) + to->interval_ns;
    return true;
}

static void send_spectrum(net_socket *socket, const doa_answer *answer) {
    const doa_spectrum *spectrum = answer->result.spectrum;
    size_t points = (size_t)spectrum->azimuth.count * spectrum->elevation.count;
    char text[ANSWER_JSON_MAX_BYTES];
    void *handle = net_handle(socket);
    int more = ZMQ_DONTWAIT | ZMQ_SNDMORE;
    if (zmq_send(handle, text, spectrum_write_topic(answer->array_name, text), more) < 0)
        return;
    zmq_send(handle, text, spectrum_write_json(answer, text), more);
    zmq_send(handle, spectrum->values_db, points * sizeof(float), ZMQ_DONTWAIT);
}

void spectra_publish(spectra *self, size_t array_index, const doa_answer *answer) {
    int64_t now_ns = monotonic_ns();
    pthread_mutex_lock(&self->lock);
    for (spectrum_output *to = self->list; to < self->list + self->count; to++)
        if (takes_turn(to, array_index, now_ns))
            send_spectrum(to->socket, answer);
    pthread_mutex_unlock(&self->lock);
}

void spectra_read_subscriptions(spectra *self) {
    pthread_mutex_lock(&self->lock);
    for (spectrum_output *to = self->list; to < self->list + self->count; to++) {
        net_read_subscriptions(to->socket);
        net_revive(to->socket);
    }
    pthread_mutex_unlock(&self->lock);
}

int64_t spectra_interval_ns(const spectra *self, size_t array_index) {
    char topic[ANSWER_TOPIC_MAX_BYTES];
    size_t bytes = spectrum_write_topic(self->config->arrays[array_index].name, topic);
    int64_t shortest_ns = NEVER;
    for (const spectrum_output *to = self->list; to < self->list + self->count; to++)
        if (net_has_subscriber(to->socket, topic, bytes))
            shortest_ns = MIN(shortest_ns, to->interval_ns);
    return shortest_ns;
}
