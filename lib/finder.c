#include "config/json.h"
#include "dsp/cpu/library.h"
#include "engine/choice.h"
#include "engine/from_config.h"
#include "lib/errors.h"
#include "lib/estimation.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

struct doad_finder {
    doa_config *config;
    engine *core;
    direct *runner;
    pthread_mutex_t turn;
};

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

static bool may_use_gpu(const doad_finder *self) {
    return self->config != NULL && self->config->backend != BACKEND_CPU;
}

static void *context_of(const doad_finder *self) {
    return may_use_gpu(self) ? gpu_context() : NULL;
}

static void restore_context(const doad_finder *self, void *context) {
    if (may_use_gpu(self)) {
        gpu_restore_context(context);
    }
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
        void *context = context_of(self);
        self->core = self->config != NULL ? engine_from_config(self->config, &cause) : NULL;
        restore_context(self, context);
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
        void *context = context_of(self);
        engine_destroy(self->core);
        restore_context(self, context);
        config_destroy(self->config);
        pthread_mutex_destroy(&self->turn);
    }
    free(self);
}

const char *doad_finder_backend(const doad_finder *self) {
    return engine_backend_name(self->core);
}

bool doad_finder_estimate(doad_finder *self, const doad_frames *frames, doad_results *results,
                          doad_error *error) {
    doa_error cause;
    pthread_mutex_lock(&self->turn);
    void *context = context_of(self);
    bool done =
        estimation_execute(self->core, self->runner, self->config->arrays, frames, results, &cause);
    restore_context(self, context);
    pthread_mutex_unlock(&self->turn);
    return done || fail_with(&cause, error);
}
