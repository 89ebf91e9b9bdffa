#include "bench/load/pump.h"

#include "bench/load/scene.h"
#include "core/clock.h"
#include "proto/binary.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { PATIENCE_MS = 20000 };

bool traffic_init(traffic *self, frame_kind kind, size_t frames_per_message, doa_error *error) {
    size_t frame_bytes = scene_frame_bytes(kind);
    self->frames_per_message = frames_per_message;
    for (size_t m = 0; m < DISTINCT_MESSAGES; m++) {
        if (zmq_msg_init_size(&self->messages[m], frames_per_message * frame_bytes) != 0)
            return error_no_memory(error);
        uint8_t *bytes = zmq_msg_data(&self->messages[m]);
        for (size_t i = 0; i < frames_per_message; i++)
            scene_write_frame(kind, m * frames_per_message + i, bytes + i * frame_bytes);
    }
    return true;
}

void traffic_clear(traffic *self) {
    for (size_t m = 0; m < DISTINCT_MESSAGES; m++)
        zmq_msg_close(&self->messages[m]);
}

typedef struct {
    const pump_settings *settings;
    traffic *load;
    int64_t until_ns;
    _Atomic uint64_t total_frames; /* known before the last message leaves */
} pump;

static void *send_all(void *argument) {
    pump *self = argument;
    bool last = false;
    for (uint64_t sent = 0; !last; sent++) {
        last = monotonic_ns() >= self->until_ns;
        if (last)
            self->total_frames = (sent + 1) * self->load->frames_per_message;
        zmq_msg_t shared;
        zmq_msg_init(&shared);
        zmq_msg_copy(&shared, &self->load->messages[sent % DISTINCT_MESSAGES]);
        last |= zmq_msg_send(&shared, self->settings->sender, 0) < 0;
        zmq_msg_close(&shared);
    }
    return NULL;
}

static double number_in(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(object, key));
}

static bool json_agrees(const char *text, size_t bytes) {
    cJSON *answer = cJSON_ParseWithLength(text, bytes);
    const cJSON *sources = cJSON_GetObjectItemCaseSensitive(answer, "sources");
    bool agrees = cJSON_GetArraySize(sources) == 2 &&
                  scene_agrees((uint64_t)number_in(answer, "sequence"),
                               number_in(sources->child, "azimuth_deg"),
                               number_in(sources->child->next, "azimuth_deg"));
    cJSON_Delete(answer);
    return agrees;
}

/* 0 where one is wrong. */
static size_t count_binary(const char *data, size_t bytes, bool checks_directions) {
    size_t count = 0;
    for (size_t at = 0, length; at < bytes; at += length, count++) {
        stored_answer read;
        doa_error unused;
        length = answer_read_binary(data + at, bytes - at, &read, &unused);
        if (length == 0 || read.answer.result.source_count != 2)
            return 0;
        if (checks_directions &&
            !scene_agrees(read.answer.frame.sequence, read.sources[0].direction.azimuth_deg,
                          read.sources[1].direction.azimuth_deg))
            return 0;
    }
    return count;
}

/* Returns how many frames the next message stands for, or 0 with the cause in `error`. */
static size_t count_next(const pump *self, zmq_msg_t *part, doa_error *error) {
    const pump_settings *settings = self->settings;
    if (zmq_msg_recv(part, settings->reader, 0) < 0)
        return error_set(error, ERROR_SYSTEM, "nothing arrived for %d s", PATIENCE_MS / 1000);
    if (settings->counting == COUNT_FRAMES)
        return self->load->frames_per_message;

    bool is_result = zmq_msg_size(part) > 4 && memcmp(zmq_msg_data(part), "doa/", 4) == 0;
    zmq_msg_recv(part, settings->reader, 0);
    const char *body = zmq_msg_data(part);
    size_t bytes = zmq_msg_size(part);
    if (!is_result)
        return error_set(error, ERROR_SYSTEM, "doad answered %.*s", (int)bytes, body);
    size_t count = settings->counting == COUNT_BINARY
                       ? count_binary(body, bytes, settings->checks_directions)
                       : !settings->checks_directions || json_agrees(body, bytes);
    return count ? count : error_set(error, ERROR_SYSTEM, "doad found the wrong directions");
}

bool pump_run(const pump_settings *settings, traffic *load, double *frames_per_second,
              doa_error *error) {
    int patience_ms = PATIENCE_MS;
    zmq_setsockopt(settings->sender, ZMQ_SNDTIMEO, &patience_ms, sizeof patience_ms);
    zmq_setsockopt(settings->reader, ZMQ_RCVTIMEO, &patience_ms, sizeof patience_ms);
    int64_t start_ns = monotonic_ns();
    pump self = {settings, load, start_ns + (int64_t)(settings->seconds * 1e9), UINT64_MAX};
    pthread_t sending;
    errno = pthread_create(&sending, NULL, send_all, &self);
    if (errno != 0)
        return error_set(error, ERROR_SYSTEM, "cannot start a thread: %m");

    zmq_msg_t part;
    zmq_msg_init(&part);
    uint64_t frames = 0;
    size_t more = 1;
    while (frames < self.total_frames && (more = count_next(&self, &part, error)) > 0)
        frames += more;
    *frames_per_second = (double)frames * 1e9 / (double)(monotonic_ns() - start_ns);
    zmq_msg_close(&part);
    pthread_join(sending, NULL);
    return more > 0;
}
