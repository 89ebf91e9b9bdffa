#include "config/json.h"
#include "core/clock.h"
#include "dsp/cpu/library.h"
#include "engine/direct.h"
#include "engine/from_config.h"
#include "lib/errors.h"
#include "lib/frames.h"
#include "lib/results.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

struct doad_finder {
    doa_config *config;
    engine *core;
    direct *runner;
    pthread_mutex_t turn;
};

typedef struct {
    const config_array *array;
    frame_list frames;
    doad_results *results;
    int64_t began_ns;
    doa_error failure; /* of the whole call */
} estimation;

const char *doad_version(void) {
    return DOAD_VERSION;
}

/* A config of this array alone, so that the daemon's rules judge it. Takes over `array`. */
static char *config_text(cJSON *array, const doad_finder_options *options) {
    cJSON *config = cJSON_CreateObject();
    if (!cJSON_AddItemToArray(cJSON_AddArrayToObject(config, "arrays"), array)) {
        cJSON_Delete(array);
        cJSON_Delete(config);
        return NULL;
    }
    bool whole =
        (!options->backend || cJSON_AddStringToObject(config, "backend", options->backend)) &&
        (options->threads == 0 || cJSON_AddNumberToObject(config, "threads", options->threads)) &&
        cJSON_AddNumberToObject(config, "device", options->device);
    char *text = whole ? cJSON_PrintUnformatted(config) : NULL;
    cJSON_Delete(config);
    return text;
}

static doa_config *read_array(const char *json, const doad_finder_options *options,
                              doa_error *error) {
    static const char PLACE[] = "arrays[0].";
    cJSON *array = config_json_parse(json, strlen(json), error);
    char *text = array != NULL ? config_text(array, options) : NULL;
    if (text == NULL) {
        if (array != NULL) {
            error_no_memory(error);
        }
        return NULL;
    }
    char folder[PATH_MAX];
    doa_config *config =
        config_parse(text, strlen(text), getcwd(folder, sizeof folder) ? folder : "/", error);
    cJSON_free(text);
    if (config == NULL && strncmp(error->message, PLACE, strlen(PLACE)) == 0) {
        memmove(error->message, error->message + strlen(PLACE),
                sizeof error->message - strlen(PLACE));
    }
    return config;
}

doad_finder *doad_finder_create(const char *array_json, const doad_finder_options *options,
                                doad_error *error) {
    static const doad_finder_options DEFAULTS;
    doa_error cause;
    error_no_memory(&cause);
    library_leave_threads_alone();
    doad_finder *self = calloc(1, sizeof *self);
    if (self != NULL) {
        pthread_mutex_init(&self->turn, NULL);
        self->config = read_array(array_json, options != NULL ? options : &DEFAULTS, &cause);
        self->core = self->config != NULL ? engine_from_config(self->config, &cause) : NULL;
        self->runner = self->core != NULL ? direct_create(self->core) : NULL;
        if (self->runner != NULL) {
            return self;
        }
        if (self->core != NULL) {
            error_no_memory(&cause);
        }
    }
    fail_with(&cause, error);
    doad_finder_destroy(self);
    return NULL;
}

void doad_finder_destroy(doad_finder *self) {
    if (self != NULL) {
        direct_destroy(self->runner);
        engine_destroy(self->core);
        config_destroy(self->config);
        pthread_mutex_destroy(&self->turn);
    }
    free(self);
}

const char *doad_finder_backend(const doad_finder *self) {
    return engine_backend_name(self->core);
}

static void fill(void *context, size_t first, doa_answer *batch, size_t count, work_buffer *room) {
    const estimation *call = context;
    const frame_list *frames = &call->frames;
    size_t bytes = frame_payload_bytes(&frames->shape);
    bool fits = frames->packed || work_reserve(room, bytes * count);
    for (size_t i = 0; i < count; i++) {
        doa_answer *answer = &batch[i];
        answer->frame = frames_at(frames, first + i);
        answer->frame.array_id = call->array->id;
        answer->has_header = true;
        answer->arrival_ns = call->began_ns;
        answer->error.code = ERROR_NONE;
        if (!fits) {
            error_no_memory(&answer->error);
        } else if (!frames->packed) {
            answer->frame.samples = (char *)room->data + bytes * i;
            frames_copy(frames, first + i, (char *)room->data + bytes * i);
        }
    }
}

/* What all frames of a call share cannot be the fault of one. */
static bool fails_the_call(const estimation *call, doa_error_code code) {
    bool of_labels =
        code == ERROR_BAD_FREQUENCY || code == ERROR_BAD_HEADER || code == ERROR_BAD_EXTENSION;
    return code != ERROR_NONE && code != ERROR_BAD_SAMPLES &&
           !(of_labels && call->frames.given->label_count > 1);
}

static void deliver(void *context, size_t first, const doa_answer *batch, size_t count) {
    estimation *call = context;
    (void)first;
    for (size_t i = 0; i < count && call->failure.code == ERROR_NONE; i++) {
        if (fails_the_call(call, batch[i].error.code)) {
            call->failure = batch[i].error;
        }
    }
    if (call->failure.code == ERROR_NONE && !results_add(call->results, batch, count)) {
        error_no_memory(&call->failure);
    }
}

static bool begin_results(const estimation *call, size_t frames) {
    return results_begin(call->results, call->array->name, call->array->settings.max_sources,
                         frames);
}

static bool estimate(doad_finder *self, estimation *call, const doad_frames *frames) {
    doa_error *error = &call->failure;
    if (!frames_open(&call->frames, frames, error) || !frames_have_samples(&call->frames, error) ||
        !(begin_results(call, frames->count) || error_no_memory(error))) {
        return false;
    }
    if (frames->on_gpu) {
        return error_set(error, ERROR_BAD_HEADER,
                         "the frames are on a GPU, and this finder runs on the CPU");
    }
    direct_job job = {frames->count, frame_payload_bytes(&call->frames.shape), fill, deliver, call};
    pthread_mutex_lock(&self->turn);
    call->began_ns = monotonic_ns();
    direct_execute(self->runner, &job, error);
    pthread_mutex_unlock(&self->turn);
    return error->code == ERROR_NONE;
}

bool doad_finder_estimate(doad_finder *self, const doad_frames *frames, doad_results *results,
                          doad_error *error) {
    estimation call = {.array = self->config->arrays, .results = results};
    if (estimate(self, &call, frames)) {
        return true;
    }
    begin_results(&call, 0);
    return fail_with(&call.failure, error);
}
