#include "config/config.h"

#include "config/json.h"
#include "config/key.h"
#include "core/log_text.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static uint32_t available_cores(void) {
    cpu_set_t cores;
    /* The call fails on a machine with more cores than the set can hold. */
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return MAX_THREADS;
    return MIN(CPU_COUNT(&cores), MAX_THREADS);
}

/* Deletes `json`, which is NULL after a failure. */
static doa_config *from_json(cJSON *json, const char *folder, doa_error *error) {
    if (!json)
        return NULL;
    doa_config *self = calloc(1, sizeof *self);
    config_reader reader = {.config = self, .folder = folder, .error = error};
    bool ok = self ? key_read(&reader, &config_root, json, self) : error_no_memory(error);
    cJSON_Delete(json);
    if (!self || !ok) {
        config_destroy(self);
        return NULL;
    }
    if (self->threads == 0)
        self->threads = available_cores();
    return self;
}

doa_config *config_parse(const char *text, size_t bytes, const char *folder, doa_error *error) {
    doa_config *self = from_json(config_json_parse(text, bytes, error), folder, error);
    if (!self)
        mask_control_characters(error->message);
    return self;
}

static bool find_folder(const char *path, char folder[PATH_MAX], doa_error *error) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return realpath(dirname(copy), folder) ||
           error_set(error, ERROR_BAD_CONFIG, "%s", strerror(errno));
}

doa_config *config_load(const char *path, doa_error *error) {
    char folder[PATH_MAX];
    doa_error cause;
    doa_config *self = NULL;
    if (find_folder(path, folder, &cause))
        self = from_json(config_json_load(path, MAX_CONFIG_BYTES, &cause), folder, &cause);
    if (!self) {
        error_set(error, cause.code, "%s: %s", path, cause.message);
        mask_control_characters(error->message);
    }
    return self;
}

bool config_print(const doa_config *self, FILE *out, doa_error *error) {
    config_root.type->print(&(config_printer){.out = out}, &config_root, self);
    fputc('\n', out);
    if (fflush(out) != 0 || ferror(out))
        return error_set(error, ERROR_SYSTEM, "cannot write the config: %s", strerror(errno));
    return true;
}

void config_destroy(doa_config *self) {
    if (self)
        reader_free_all(self->memory);
    free(self);
}
