/* Each workload runs twice. First the sender's one thread copies every frame into the ring. Then it
 * writes only the headers, as where a receiver's DMA or several threads fill the slots. */
#include "bench/load/shared.h"

#include "bench/load/pinned_copy.h"
#include "bench/load/scene.h"
#include "core/clock.h"
#include "include/doad.h"
#include "proto/binary.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

enum { DISTINCT_FRAMES = 8, PATIENCE_MS = 20000 };

static const double WARM_UP_S = 0.3;

typedef struct {
    doad_sender *sender;
    void *reader;
    doad_frames shape;
    size_t frame_bytes;
    char *frames;
    char *filled_end; /* every slot before it holds a frame, since all have one size */
    bool copies;
    int64_t until_ns;
    _Atomic uint64_t total; /* known before the last frame leaves */
    doad_error failure;
} flood;

static void *send_all(void *argument) {
    flood *self = argument;
    bool last = false;
    for (uint64_t sent = 1; !last; sent++) {
        last = sent % DISTINCT_FRAMES == 0 && monotonic_ns() >= self->until_ns;
        if (last) {
            self->total = sent;
        }
        size_t which = doad_sender_sequence(self->sender) % DISTINCT_FRAMES;
        char *slot = doad_sender_slot(self->sender, &self->shape, false, &self->failure);
        if (slot == NULL) {
            return NULL;
        }
        if (self->copies || slot >= self->filled_end) {
            memcpy(slot, self->frames + which * self->frame_bytes, self->frame_bytes);
        }
        self->filled_end = slot >= self->filled_end ? slot + 1 : self->filled_end;
    }
    doad_sender_flush(self->sender, &self->failure);
    return NULL;
}

/* Only a copied frame has the directions of its sequence. Returns 0 where the first is wrong. */
static size_t count_results(const flood *self, const char *data, size_t bytes) {
    static stored_answer first;
    doa_error unused;
    if (answer_read_binary(data, bytes, &first, &unused) == 0 ||
        first.answer.result.source_count < 2 ||
        (self->copies && !scene_agrees(first.answer.frame.sequence % DISTINCT_FRAMES,
                                       first.sources[0].direction.azimuth_deg,
                                       first.sources[1].direction.azimuth_deg))) {
        return 0;
    }
    size_t count = 0;
    for (size_t at = 0; at < bytes; count++) {
        uint32_t length;
        memcpy(&length, data + at + offsetof(doad_result_header, bytes), sizeof length);
        at += length;
    }
    return count;
}

static bool run(flood *self, bool copies, double seconds, double *rate, doa_error *error) {
    int64_t start_ns = monotonic_ns();
    self->copies = copies;
    self->until_ns = start_ns + (int64_t)(seconds * 1e9);
    self->total = UINT64_MAX;
    pthread_t sending;
    if (pthread_create(&sending, NULL, send_all, self) != 0) {
        return error_set(error, ERROR_SYSTEM, "cannot start a thread");
    }
    zmq_msg_t part;
    zmq_msg_init(&part);
    uint64_t frames = 0;
    size_t more = 1;
    while (frames < self->total && more > 0) {
        bool came =
            zmq_recv(self->reader, NULL, 0, 0) >= 0 && zmq_msg_recv(&part, self->reader, 0) >= 0;
        more = came ? count_results(self, zmq_msg_data(&part), zmq_msg_size(&part)) : 0;
        frames += more;
    }
    *rate = (double)frames / seconds_since(start_ns);
    zmq_msg_close(&part);
    pthread_join(sending, NULL);
    return more > 0 || error_set(error, ERROR_SYSTEM, "an answer is wrong or missing. %s",
                                 self->failure.message);
}

static bool measure(flood *self, const load_options *chosen, const scene_panel *panel,
                    double rates[2], doa_error *error) {
    char input[64], output[64];
    snprintf(input, sizeof input, "ipc://@doad-load-%d-in", getpid());
    snprintf(output, sizeof output, "ipc://@doad-load-%d-out", getpid());
    load_daemon child;
    if (!daemon_start(&child, chosen, (load_wiring){panel->array, true, input, output, true},
                      error)) {
        return false;
    }
    void *context = zmq_ctx_new();
    self->reader = zmq_socket(context, ZMQ_PULL);
    zmq_setsockopt(self->reader, ZMQ_RCVTIMEO, &(int){PATIENCE_MS}, sizeof(int));
    zmq_connect(self->reader, output);
    doad_client_options options = {.shared_memory = true, .timeout_s = PATIENCE_MS / 1e3};
    self->sender = doad_sender_create(child.config_path, &options, &self->failure);
    double warm_up_s = fmin(WARM_UP_S, chosen->seconds);
    bool measured = (self->sender || error_set(error, ERROR_SYSTEM, "%s", self->failure.message)) &&
                    run(self, true, 0, rates, error) && run(self, true, warm_up_s, rates, error) &&
                    run(self, true, chosen->seconds, &rates[0], error) &&
                    run(self, false, warm_up_s, &rates[1], error) &&
                    run(self, false, chosen->seconds, &rates[1], error);
    doad_sender_destroy(self->sender);
    daemon_stop(&child, measured);
    zmq_close(self->reader);
    zmq_ctx_term(context);
    return measured;
}

static bool compare(const load_options *chosen, const scene_panel *panel, sample_type type,
                    double bus_rate, doa_error *error) {
    flood load = {.shape = {.type = (doad_sample_type)type,
                            .channels = panel->columns * panel->rows,
                            .snapshots = panel->snapshots}};
    load.frame_bytes = sample_bytes(type) * load.shape.channels * load.shape.snapshots;
    if (chosen->max_message_bytes > 0 && load.frame_bytes >= (size_t)chosen->max_message_bytes) {
        printf("%-10s%-6s is above --max-message-bytes\n", panel->name, SAMPLE_TYPE_NAMES[type]);
        return true;
    }
    load.frames = malloc(load.frame_bytes * DISTINCT_FRAMES);
    for (size_t i = 0; load.frames != NULL && i < DISTINCT_FRAMES; i++) {
        scene_write_samples(panel, type, i, load.frames + i * load.frame_bytes);
    }
    double rates[2] = {0};
    bool measured = (load.frames != NULL || error_no_memory(error)) &&
                    measure(&load, chosen, panel, rates, error);
    free(load.frames);
    double bare = bus_rate / (double)load.frame_bytes;
    if (measured) {
        printf("%-10s%-6s%14.0f%14.0f", panel->name, SAMPLE_TYPE_NAMES[type], rates[0], rates[1]);
        if (bare > 0) {
            printf("%14.0f%8.0f%%", bare, 100 * rates[1] / bare);
        }
        putchar('\n');
    }
    fflush(stdout);
    return measured;
}

bool shared_compare(const load_options *chosen, doa_error *error) {
    double bus_rate = strcmp(chosen->backend, "cpu") != 0 ? pinned_copy_rate() : 0;
    printf("\n%-16s%14s%14s%14s%9s\n", "shared memory", "copied in", "in place", "pinned copy",
           "share");
    return compare(chosen, &SECTOR8, SAMPLE_CF32, bus_rate, error) &&
           compare(chosen, &SECTOR8, SAMPLE_CI16, bus_rate, error) &&
           compare(chosen, &PANEL256, SAMPLE_CF32, bus_rate, error) &&
           compare(chosen, &PANEL256, SAMPLE_CI16, bus_rate, error);
}
