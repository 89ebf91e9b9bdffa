#include "proto/recording/sigmf_track.h"

#include "proto/recording/sigmf_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define member cJSON_GetObjectItemCaseSensitive

/* Such as "cf32_le" or "ru8". */
static bool parse_datatype(const char *text, stored_format *out, doa_error *error) {
    char *order = NULL;
    bool plain = text && strlen(text) > 2 && strchr("cr", text[0]) && strchr("fiu", text[1]);
    unsigned long bits = plain ? strtoul(text + 2, &order, 10) : 0;
    if (plain &&
        (text[1] == 'f' ? bits == 32 || bits == 64 : bits == 8 || bits == 16 || bits == 32) &&
        (!*order || strcmp(order, "_le") == 0 || strcmp(order, "_be") == 0)) {
        *out = (stored_format){text[0] == 'c', (number_kind)text[1], bits / 8,
                               strcmp(order, "_be") == 0};
        return true;
    }
    return error_set(error, ERROR_BAD_FILE, "has the unknown core:datatype \"%s\"",
                     text ? text : "");
}

/* Leaves `out` as it is where the key is absent. */
static bool get_number(const cJSON *object, const char *key, double *out, doa_error *error) {
    const cJSON *item = member(object, key);
    if (!item || cJSON_IsNull(item))
        return true;
    *out = cJSON_GetNumberValue(item);
    return (*out >= 0 && *out < 0x1p53) ||
           error_set(error, ERROR_BAD_FILE, "has a %s that is no number from 0 to 2^53", key);
}

static bool get_count(const cJSON *object, const char *key, uint64_t *out, doa_error *error) {
    double value = (double)*out;
    if (!get_number(object, key, &value, error))
        return false;
    *out = (uint64_t)value;
    return value == floor(value) ||
           error_set(error, ERROR_BAD_FILE, "has a %s that is no whole number", key);
}

/* A bearing needs no clock, so a time that cannot be read is only left out. */
static int64_t parse_time_ns(const char *text, int64_t otherwise) {
    struct tm fields = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) : NULL;
    if (!rest || fields.tm_year < 0 || fields.tm_year > 300)
        return otherwise;
    double fraction = *rest == '.' ? fmin(strtod(rest, NULL), 1) : 0;
    return timegm(&fields) * INT64_C(1000000000) + llround(fraction * 1e9);
}

typedef struct {
    doa_frame frame;
    uint64_t first_index;  /* of the dataset's first sample */
    uint64_t header_bytes; /* before this capture and all earlier ones */
    uint64_t end_bytes;    /* of the samples in the dataset */
} dataset;

static uint64_t snapshot_bytes(const sigmf_track *self, const dataset *about) {
    return about->frame.channels * stored_bytes(self->data.format);
}

/* Ends the last capture at this byte of the dataset. */
static bool end_capture(sigmf_track *self, const dataset *about, uint64_t end, doa_error *error) {
    sigmf_capture *last = &self->captures[self->capture_count - 1];
    if (end > about->end_bytes || last->offset > about->end_bytes)
        return error_set(error, ERROR_BAD_FILE,
                         "has a capture beyond its data, which is cut short");
    if (end < last->offset)
        return error_set(error, ERROR_BAD_FILE, "has captures that are out of order");
    if ((end - last->offset) % snapshot_bytes(self, about) != 0)
        return error_set(error, ERROR_BAD_FILE, "has data that is cut short inside a snapshot");
    last->samples.length = (end - last->offset) / snapshot_bytes(self, about);
    return true;
}

static bool add_capture(sigmf_track *self, dataset *about, const cJSON *json, doa_error *error) {
    uint64_t start = 0, header_bytes = 0;
    /* A capture that states no carrier keeps the one before it. */
    if (!get_count(json, "core:sample_start", &start, error) ||
        !get_count(json, "core:header_bytes", &header_bytes, error) ||
        !get_number(json, "core:frequency", &about->frame.frequency_hz, error))
        return false;
    /* Writers differ on whether a capture's start counts from core:offset. */
    if (self->capture_count == 0 && start < about->first_index)
        about->first_index = 0;
    uint64_t index = start - about->first_index;
    uint64_t at = index <= about->end_bytes / snapshot_bytes(self, about)
                      ? index * snapshot_bytes(self, about) + about->header_bytes
                      : about->end_bytes + 1;
    if (self->capture_count > 0 && !end_capture(self, about, at, error))
        return false;
    about->header_bytes += header_bytes;

    sigmf_capture *capture = &self->captures[self->capture_count++];
    *capture = (sigmf_capture){.samples.frame = about->frame, .offset = at + header_bytes};
    int64_t running_ns = self->capture_count == 1
                             ? 0
                             : stretch_time_ns(&capture[-1].samples, capture[-1].samples.length);
    capture->samples.frame.time_ns =
        parse_time_ns(cJSON_GetStringValue(member(json, "core:datetime")), running_ns);
    return true;
}

static bool add_captures(sigmf_track *self, dataset *about, const cJSON *list, doa_error *error) {
    self->captures = calloc((size_t)cJSON_GetArraySize(list) + 1, sizeof *self->captures);
    if (!self->captures)
        return error_no_memory(error);
    const cJSON *capture;
    cJSON_ArrayForEach(capture, list) {
        if (!add_capture(self, about, capture, error))
            return false;
    }
    return (self->capture_count > 0 || add_capture(self, about, NULL, error)) &&
           end_capture(self, about, about->end_bytes, error);
}

static bool describe(sigmf_track *self, const cJSON *json, doa_error *error) {
    const cJSON *global = member(json, "global");
    dataset about = {.frame.interleaved = true};
    uint64_t channels = 1, trailing_bytes = 0;
    if (!parse_datatype(cJSON_GetStringValue(member(global, "core:datatype")), &self->data.format,
                        error) ||
        !get_count(global, "core:num_channels", &channels, error) ||
        !get_count(global, "core:offset", &about.first_index, error) ||
        !get_count(global, "core:trailing_bytes", &trailing_bytes, error) ||
        !get_number(global, "core:sample_rate", &about.frame.sample_rate_hz, error))
        return false;
    if (channels < 1 || channels > SIGMF_MAX_CHANNELS)
        return error_set(error, ERROR_BAD_FILE, "has a core:num_channels outside 1 to %d",
                         SIGMF_MAX_CHANNELS);
    about.frame.type = stored_wire_type(self->data.format);
    about.frame.channels = (uint32_t)channels;
    about.end_bytes = trailing_bytes < self->data.bytes ? self->data.bytes - trailing_bytes : 0;
    return add_captures(self, &about, member(json, "captures"), error);
}

static bool open_dataset(sigmf_track *self, const char *path, const cJSON *json, doa_error *error) {
    const char *name = cJSON_GetStringValue(member(member(json, "global"), "core:dataset"));
    sigmf_path data = sigmf_sibling(path, name, name ? "" : ".sigmf-data");
    return sample_file_open(&self->data, data.text, error) || sigmf_blame(data.text, error);
}

bool sigmf_track_open(sigmf_track *self, const char *path, doa_error *error) {
    *self = (sigmf_track){.data.descriptor = -1};
    sigmf_path meta = sigmf_sibling(path, NULL, ".sigmf-meta");
    cJSON *json = sigmf_load_json(meta.text, error);
    if (!json)
        return sigmf_blame(meta.text, error);
    bool opened = open_dataset(self, path, json, error) &&
                  (describe(self, json, error) || sigmf_blame(meta.text, error));
    cJSON_Delete(json);
    return opened;
}

void sigmf_track_close(sigmf_track *self) {
    sample_file_close(&self->data);
    free(self->captures);
}
