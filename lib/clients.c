/* The public sender and listener. */
#include "client/receiver.h"
#include "client/sender.h"
#include "core/clock.h"
#include "lib/errors.h"
#include "lib/frames.h"

#include <math.h>
#include <stdlib.h>

struct doad_sender {
    doa_config *config;
    sender *link;
    uint64_t next_sequence; /* for frames with no labels */
    bool finished;
};

struct doad_listener {
    doa_config *config;
    receiver *link;
};

static link_settings settings_of(const doa_config *config, const doad_client_options *options) {
    static const doad_client_options DEFAULTS;
    options = options != NULL ? options : &DEFAULTS;
    return (link_settings){
        .config = config,
        .socket = options->has_socket ? (double)options->socket : NAN,
        .socket_option = "socket",
        .endpoint = options->endpoint,
        .keys = {options->secret_key_file, options->daemon_key},
        .key_option = "secret_key_file",
        .timeout_s = options->timeout_s > 0 ? options->timeout_s : NAN,
        .shared_memory = options->shared_memory,
        .interrupted = options->interrupted,
        .context = options->context,
    };
}

doad_sender *doad_sender_create(const char *config_path, const doad_client_options *options,
                                doad_error *error) {
    doa_error cause;
    error_no_memory(&cause);
    doad_sender *self = calloc(1, sizeof *self);
    if (self != NULL && (self->config = config_load(config_path, &cause)) != NULL) {
        link_settings settings = settings_of(self->config, options);
        self->link = sender_create(&settings, false, &cause);
        if (self->link != NULL) {
            return self;
        }
    }
    fail_with(&cause, error);
    doad_sender_destroy(self);
    return NULL;
}

static bool is_open(const doad_sender *self, doa_error *error) {
    return !self->finished || error_set(error, ERROR_BAD_CONFIG, "the sender is finished");
}

/* The only array needs no naming. */
static void *add_header(doad_sender *self, doa_frame frame, doa_error *error) {
    if (frame.array_id == 0 && self->config->array_count == 1) {
        frame.array_id = self->config->arrays->id;
    }
    return sender_add(self->link, &frame, error);
}

static void *add_frame(doad_sender *self, const frame_list *frames, size_t index,
                       doa_error *error) {
    doa_frame frame = frames_at(frames, index);
    if (frames->given->label_count == 0) {
        frame.sequence = self->next_sequence;
    }
    void *samples = add_header(self, frame, error);
    if (samples != NULL) {
        self->next_sequence = frame.sequence + 1;
    }
    return samples;
}

static bool send_frames(doad_sender *self, const doad_frames *given, doa_error *error) {
    frame_list frames;
    if (!is_open(self, error) || !frames_open(&frames, given, error) ||
        !frames_have_samples(&frames, error)) {
        return false;
    }
    if (given->on_gpu) {
        return error_set(error, ERROR_BAD_HEADER, "a sender takes frames in host memory only");
    }
    for (size_t i = 0; i < given->count; i++) {
        void *samples = add_frame(self, &frames, i, error);
        if (samples == NULL) {
            return false;
        }
        frames_copy(&frames, i, samples);
    }
    return sender_flush(self->link, error);
}

bool doad_sender_send(doad_sender *self, const doad_frames *frames, doad_error *error) {
    doa_error cause;
    return send_frames(self, frames, &cause) || fail_with(&cause, error);
}

void *doad_sender_slot(doad_sender *self, const doad_frames *shape, bool interleaved,
                       doad_error *error) {
    doa_error cause;
    frame_list frames;
    void *samples = NULL;
    if (is_open(self, &cause) && frames_open(&frames, shape, &cause)) {
        frames.shape.interleaved = interleaved;
        samples = add_frame(self, &frames, 0, &cause);
    }
    if (samples == NULL) {
        fail_with(&cause, error);
    }
    return samples;
}

void doad_sender_retract(doad_sender *self) {
    self->next_sequence -= sender_retract(self->link);
}

uint64_t doad_sender_sequence(const doad_sender *self) {
    return self->next_sequence;
}

bool doad_sender_pose(doad_sender *self, const doad_labels *pose, doad_error *error) {
    doa_frame frame = {.kind = FRAME_POSE};
    frame_label(&frame, pose);
    if (!frame.has_extension) {
        return fail_as(error_code_name(ERROR_BAD_HEADER), "the pose states no value", error);
    }
    doa_error cause;
    return (is_open(self, &cause) && add_header(self, frame, &cause) != NULL &&
            sender_flush(self->link, &cause)) ||
           fail_with(&cause, error);
}

bool doad_sender_flush(doad_sender *self, doad_error *error) {
    doa_error cause;
    return (is_open(self, &cause) && sender_flush(self->link, &cause)) || fail_with(&cause, error);
}

bool doad_sender_finish(doad_sender *self, doad_error *error) {
    doa_error cause;
    bool finished = self->finished || sender_finish(self->link, &cause);
    self->finished = true;
    return finished || fail_with(&cause, error);
}

void doad_sender_destroy(doad_sender *self) {
    if (self != NULL) {
        sender_destroy(self->link);
        config_destroy(self->config);
    }
    free(self);
}

doad_listener *doad_listener_create(const char *config_path, const doad_client_options *options,
                                    doad_error *error) {
    doa_error cause;
    error_no_memory(&cause);
    doad_listener *self = calloc(1, sizeof *self);
    if (self != NULL && (self->config = config_load(config_path, &cause)) != NULL) {
        link_settings settings = settings_of(self->config, options);
        self->link = receiver_create(&settings, &cause);
        if (self->link != NULL) {
            link_await_peer(receiver_link(self->link));
            return self;
        }
    }
    fail_with(&cause, error);
    doad_listener_destroy(self);
    return NULL;
}

bool doad_listener_receive(doad_listener *self, double timeout_s, doad_message *message,
                           doad_error *error) {
    static const doad_message_kind KINDS[] = {[NEWS_RESULT] = DOAD_MESSAGE_RESULT,
                                              [NEWS_ERROR] = DOAD_MESSAGE_ERROR,
                                              [NEWS_STATUS] = DOAD_MESSAGE_STATUS};
    daemon_link *link = receiver_link(self->link);
    int64_t began_ns = monotonic_ns();
    double limit_s = timeout_s >= 0 ? timeout_s : INFINITY;
    double left_s = limit_s;
    while (left_s >= 0) {
        news item;
        doa_error cause = {.code = ERROR_NONE};
        int wait_ms = (int)ceil(fmin(1e3 * left_s, LINK_WAKE_PERIOD_MS));
        if (!receiver_next(self->link, wait_ms, &item, &cause) ||
            (item.kind == NEWS_NONE &&
             (link_interrupted(link) || !link_keep_waiting(link, 0, &cause)))) {
            return fail_with(&cause, error);
        }
        if (item.kind != NEWS_NONE) {
            *message = (doad_message){KINDS[item.kind], item.json, item.bytes};
            return true;
        }
        left_s = limit_s - seconds_since(began_ns);
    }
    return fail_as("timeout", "nothing came from the daemon in time", error);
}

void doad_listener_destroy(doad_listener *self) {
    if (self != NULL) {
        receiver_destroy(self->link);
        config_destroy(self->config);
    }
    free(self);
}
