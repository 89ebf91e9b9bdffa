/* The rules for an array beyond its geometry, and for the arrays together. */
#include "config/rules.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

bool finish_name(config_reader *reader, const cJSON *json, void *owner) {
    (void)owner;
    const char *name = json->valuestring;
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_' || name[length] == '-')
        length++;
    if (name[length] || length > MAX_NAME_LENGTH)
        return reader_fail(reader, NULL, "must be at most %d ASCII letters, digits, _ and -",
                           MAX_NAME_LENGTH);
    return true;
}

bool finish_channels(config_reader *reader, const cJSON *json, void *owner) {
    (void)json;
    const array_settings *settings = &((config_array *)owner)->settings;
    bool taken[MAX_CHANNELS] = {false};
    for (uint32_t i = 0; i < settings->elements; i++) {
        uint32_t channel = settings->channels[i];
        if (taken[channel])
            return reader_fail(reader, NULL, "channel %u feeds two elements", channel);
        taken[channel] = true;
    }
    return true;
}

bool finish_calibration(config_reader *reader, const cJSON *json, void *owner) {
    (void)json;
    array_settings *settings = &((config_array *)owner)->settings;
    if (!settings->gain_db && !settings->phase_deg && !settings->delay_s && !settings->coupling) {
        return reader_fail(reader, NULL, "needs gain_db, phase_deg, delay_s or coupling");
    }
    if (!settings->gain_db) {
        settings->gain_db = reader_allocate(reader, settings->elements, sizeof(double));
    }
    if (!settings->phase_deg) {
        settings->phase_deg = reader_allocate(reader, settings->elements, sizeof(double));
    }
    return settings->gain_db && settings->phase_deg;
}

bool finish_wideband(config_reader *reader, const cJSON *json, void *owner) {
    (void)reader;
    (void)json;
    ((config_array *)owner)->settings.wideband = true;
    return true;
}

static bool states(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

bool finish_array(config_reader *reader, const cJSON *json, void *owner) {
    config_array *array = owner;
    if (reader->config->array_count > 1 && !states(json, "id"))
        return reader_fail(reader, "id", "is required where there are several arrays");
    if (array->geometry.type == GEOMETRY_ULA && !isnan(array->settings.heading_deg) &&
        !states(cJSON_GetObjectItemCaseSensitive(json, "geometry"), "axis"))
        return reader_fail(reader, "geometry.axis",
                           "is required with heading_deg: \"x\" for a line that points along the "
                           "heading, \"y\" for one across it");

    const cJSON *scan = cJSON_GetObjectItemCaseSensitive(json, "scan");
    if (!states(scan, "mirror_with_heading")) {
        array->settings.mirror_with_heading = !states(scan, "azimuth_deg");
    }
    doa_error cause;
    if (!settings_complete(&array->settings, &cause))
        return error_set(reader->error, cause.code, "%s.%s", reader->path, cause.message);
    if (!array->name)
        array->name = reader_format(reader, "array%u", array->id);
    return array->name;
}

typedef int array_order(const void *, const void *);

static int by_id(const void *a, const void *b) {
    uint32_t first = (*(const config_array *const *)a)->id;
    uint32_t second = (*(const config_array *const *)b)->id;
    return (first > second) - (first < second);
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(const config_array *const *)a)->name, (*(const config_array *const *)b)->name);
}

static bool sort_unique(config_reader *reader, const config_array **sorted, const char *key,
                        array_order *order) {
    const doa_config *config = reader->config;
    for (size_t i = 0; i < config->array_count; i++)
        sorted[i] = &config->arrays[i];
    qsort(sorted, config->array_count, sizeof(const config_array *), order);

    for (size_t i = 1; i < config->array_count; i++) {
        if (order(&sorted[i - 1], &sorted[i]) != 0)
            continue;
        size_t one = sorted[i - 1] - config->arrays, other = sorted[i] - config->arrays;
        reader_enter_item(reader, MAX(one, other));
        return reader_fail(reader, key, "arrays[%zu] has the same %s", MIN(one, other), key);
    }
    return true;
}

bool finish_arrays(config_reader *reader, const cJSON *json, void *owner) {
    (void)json;
    doa_config *config = owner;
    const config_array **sorted = config->arrays_by_name =
        reader_allocate(reader, config->array_count, sizeof(const config_array *));
    return sorted && sort_unique(reader, sorted, "id", by_id) &&
           sort_unique(reader, sorted, "name", by_name);
}

const config_array *config_find_array(const doa_config *self, const char *name) {
    const config_array *wanted = &(config_array){.name = name};
    const config_array **found = bsearch(&wanted, self->arrays_by_name, self->array_count,
                                         sizeof(const config_array *), by_name);
    return found ? *found : NULL;
}
