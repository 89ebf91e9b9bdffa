#include "client/receiver.h"

#include "proto/binary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct receiver {
    daemon_link link;
    char topic[ANSWER_TOPIC_MAX_BYTES];
    zmq_msg_t body;
    size_t binary_left; /* bytes at the end of `body` */
    char json[ANSWER_JSON_MAX_BYTES];
};

static const char RESULT_TOPIC[] = "doa/";

receiver *receiver_create(const link_settings *settings, doa_error *error) {
    receiver *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    zmq_msg_init(&self->body);
    if (link_to_output(&self->link, settings, error))
        return self;
    receiver_destroy(self);
    return NULL;
}

daemon_link *receiver_link(receiver *self) {
    return &self->link;
}

static bool has_more(void *socket) {
    int more = 0;
    size_t bytes = sizeof more;
    return zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &bytes) == 0 && more;
}

static bool receive_message(receiver *self, int wait_ms) {
    void *socket = net_handle(self->link.socket);
    zmq_setsockopt(socket, ZMQ_RCVTIMEO, &wait_ms, sizeof wait_ms);
    memset(self->topic, 0, sizeof self->topic);
    if (zmq_recv(socket, self->topic, sizeof self->topic - 1, 0) < 0 || !has_more(socket))
        return false;
    while (zmq_msg_recv(&self->body, socket, 0) < 0)
        if (errno != EINTR)
            return false;
    while (has_more(socket))
        zmq_recv(socket, NULL, 0, 0);
    return true;
}

static news_kind kind_of(const char *topic) {
    if (strncmp(topic, RESULT_TOPIC, strlen(RESULT_TOPIC)) == 0)
        return NEWS_RESULT;
    if (strcmp(topic, "error/") == 0)
        return NEWS_ERROR;
    return strcmp(topic, "status/") == 0 ? NEWS_STATUS : NEWS_NONE;
}

static const char *array_name(receiver *self) {
    char *name = self->topic + strlen(RESULT_TOPIC);
    name[strcspn(name, "/")] = '\0';
    return name;
}

static bool next_binary(receiver *self, news *out, doa_error *error) {
    stored_answer stored;
    const uint8_t *end = (const uint8_t *)zmq_msg_data(&self->body) + zmq_msg_size(&self->body);
    size_t bytes = answer_read_binary(end - self->binary_left, self->binary_left, &stored, error);
    if (bytes == 0) {
        error->code = ERROR_SYSTEM;
        return false;
    }
    self->binary_left -= bytes;
    stored.answer.array_name = array_name(self);
    *out = (news){NEWS_RESULT, stored.answer.array_name, self->json,
                  answer_write_json(&stored.answer, self->json)};
    return true;
}

bool receiver_next(receiver *self, int wait_ms, news *out, doa_error *error) {
    if (self->binary_left > 0)
        return next_binary(self, out, error);
    *out = (news){.kind = NEWS_NONE};
    if (!receive_message(self, wait_ms)) {
        net_revive(self->link.socket);
        return true;
    }
    link_end_wait(&self->link);
    news_kind kind = kind_of(self->topic);
    *out = (news){kind, kind == NEWS_RESULT ? array_name(self) : NULL, zmq_msg_data(&self->body),
                  zmq_msg_size(&self->body)};
    if (out->kind != NEWS_RESULT || out->bytes == 0 || out->json[0] != DOAD_RESULT_MAGIC[0])
        return true;
    self->binary_left = out->bytes;
    return next_binary(self, out, error);
}

bool receiver_await(receiver *self, double limit_s, news *out, doa_error *error) {
    *out = (news){.kind = NEWS_NONE};
    while (out->kind == NEWS_NONE && !link_interrupted(&self->link))
        if (!link_keep_waiting(&self->link, limit_s, error) ||
            !receiver_next(self, LINK_WAKE_PERIOD_MS, out, error))
            return false;
    return true;
}

void receiver_destroy(receiver *self) {
    if (!self)
        return;
    zmq_msg_close(&self->body);
    link_close(&self->link, 0);
    free(self);
}
