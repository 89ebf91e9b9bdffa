#include "proto/recording/sigmf_meta.h"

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
    if (!item || cJSON_IsNull(item)) {
        return true;
    }
    *out = cJSON_GetNumberValue(item);
    return (*out >= 0 && *out < 0x1p53) ||
           error_set(error, ERROR_BAD_FILE, "has a %s that is no number from 0 to 2^53", key);
}

static bool get_count(const cJSON *object, const char *key, uint64_t *out, doa_error *error) {
    double value = (double)*out;
    if (!get_number(object, key, &value, error)) {
        return false;
    }
    *out = (uint64_t)value;
    return value == floor(value) ||
           error_set(error, ERROR_BAD_FILE, "has a %s that is no whole number", key);
}

/* Leaves `out` as it is where the key is absent. */
static bool get_angle(const cJSON *object, const char *key, double *out_deg, doa_error *error) {
    const cJSON *item = member(object, key);
    if (!item || cJSON_IsNull(item)) {
        return true;
    }
    *out_deg = cJSON_GetNumberValue(item);
    return isfinite(*out_deg) ||
           error_set(error, ERROR_BAD_FILE, "has a %s that is no number of degrees", key);
}

/* The aperture's boresight is +x, and its azimuth a compass heading. */
static bool get_pose(const cJSON *capture, recording_pose *out, doa_error *error) {
    const cJSON *bearing = member(capture, "spatial:aperture_bearing");
    recording_pose pose = {.heading_deg = NAN, .pitch_deg = NAN, .roll_deg = NAN};
    if (!get_angle(capture, "spatial:aperture_azimuth", &pose.heading_deg, error) ||
        !get_angle(bearing, "azimuth", &pose.heading_deg, error) ||
        !get_angle(bearing, "elevation", &pose.pitch_deg, error) ||
        !get_angle(capture, "spatial:aperture_rotation", &pose.roll_deg, error)) {
        return false;
    }
    pose.stated = !isnan(pose.heading_deg) || !isnan(pose.pitch_deg) || !isnan(pose.roll_deg);
    *out = pose;
    return true;
}

static bool get_spatial(sigmf_meta *self, const cJSON *json, sigmf_capture *capture,
                        doa_error *error) {
    capture->samples.is_calibration = cJSON_IsObject(member(json, "spatial:calibration"));
    if (!get_pose(json, &capture->samples.pose, error) ||
        !get_angle(json, "spatial:phase_offset", &capture->phase_offset_deg, error)) {
        return false;
    }
    self->has_phase_offsets |= capture->phase_offset_deg != 0;
    return !self->has_phase_offsets || self->format.is_complex ||
           error_set(error, ERROR_BAD_FILE,
                     "has a spatial:phase_offset, which cannot be taken out of real samples");
}

/* A bearing needs no clock, so a time that cannot be read is only left out. */
static int64_t parse_time_ns(const char *text, int64_t otherwise) {
    struct tm fields = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) : NULL;
    if (!rest || fields.tm_year < 0 || fields.tm_year > 300) {
        return otherwise;
    }
    double fraction = *rest == '.' ? fmin(strtod(rest, NULL), 1) : 0;
    return timegm(&fields) * INT64_C(1000000000) + llround(fraction * 1e9);
}

typedef struct {
    doa_frame frame;
    uint64_t first_index;  /* of the dataset's first sample */
    uint64_t header_bytes; /* before this capture and all earlier ones */
    uint64_t end_bytes;    /* of the samples in the dataset */
} dataset;

static uint64_t snapshot_bytes(const sigmf_meta *self, const dataset *about) {
    return about->frame.channels * stored_bytes(self->format);
}

/* Ends the last capture at this byte of the dataset. */
static bool end_capture(sigmf_meta *self, const dataset *about, uint64_t end, doa_error *error) {
    sigmf_capture *last = &self->captures[self->capture_count - 1];
    if (end > about->end_bytes || last->offset > about->end_bytes) {
        return error_set(error, ERROR_BAD_FILE,
                         "has a capture beyond its data, which is cut short");
    }
    if (end < last->offset) {
        return error_set(error, ERROR_BAD_FILE, "has captures that are out of order");
    }
    if ((end - last->offset) % snapshot_bytes(self, about) != 0) {
        return error_set(error, ERROR_BAD_FILE, "has data that is cut short inside a snapshot");
    }
    last->samples.length = (end - last->offset) / snapshot_bytes(self, about);
    return true;
}

/* A capture with no clock follows the one before it, and any samples that were dropped between. */
static bool place_in_time(sigmf_meta *self, const cJSON *json, uint64_t start, doa_error *error) {
    sigmf_capture *capture = &self->captures[self->capture_count - 1];
    const sigmf_capture *before = self->capture_count > 1 ? capture - 1 : NULL;
    uint64_t due = before ? before->global_index + before->samples.length : start;
    capture->global_index = due;
    capture->states_global_index = cJSON_IsNumber(member(json, "core:global_index"));
    if (!get_count(json, "core:global_index", &capture->global_index, error)) {
        return false;
    }
    /* A count that goes back was started anew, as after a retune. */
    uint64_t dropped = before && capture->global_index > due ? capture->global_index - due : 0;
    self->dropped_snapshots += dropped;
    int64_t running_ns =
        before ? stretch_time_ns(&before->samples, before->samples.length + dropped) : 0;
    capture->samples.frame.time_ns =
        parse_time_ns(cJSON_GetStringValue(member(json, "core:datetime")), running_ns);
    return true;
}

static bool add_capture(sigmf_meta *self, dataset *about, const cJSON *json, doa_error *error) {
    uint64_t start = 0, header_bytes = 0;
    /* A capture that states no carrier keeps the one before it. */
    if (!get_count(json, "core:sample_start", &start, error) ||
        !get_count(json, "core:header_bytes", &header_bytes, error) ||
        !get_number(json, "core:frequency", &about->frame.frequency_hz, error)) {
        return false;
    }
    /* Writers differ on whether a capture's start counts from core:offset. */
    if (self->capture_count == 0 && start < about->first_index) {
        about->first_index = 0;
    }
    uint64_t index = start - about->first_index;
    uint64_t at = index <= about->end_bytes / snapshot_bytes(self, about)
                      ? index * snapshot_bytes(self, about) + about->header_bytes
                      : about->end_bytes + 1;
    if (self->capture_count > 0 && !end_capture(self, about, at, error)) {
        return false;
    }
    about->header_bytes += header_bytes;

    sigmf_capture *capture = &self->captures[self->capture_count++];
    *capture = (sigmf_capture){.samples.frame = about->frame, .offset = at + header_bytes};
    return place_in_time(self, json, start, error) && get_spatial(self, json, capture, error);
}

static bool add_captures(sigmf_meta *self, dataset *about, const cJSON *list, doa_error *error) {
    self->captures = calloc((size_t)cJSON_GetArraySize(list) + 1, sizeof *self->captures);
    if (!self->captures) {
        return error_no_memory(error);
    }
    const cJSON *capture;
    cJSON_ArrayForEach(capture, list) {
        if (!add_capture(self, about, capture, error)) {
            return false;
        }
    }
    return (self->capture_count > 0 || add_capture(self, about, NULL, error)) &&
           end_capture(self, about, about->end_bytes, error);
}

bool sigmf_check_extensions(const cJSON *object, doa_error *error) {
    const cJSON *extension, *extensions = member(object, "core:extensions");
    cJSON_ArrayForEach(extension, extensions) {
        const char *name = cJSON_GetStringValue(member(extension, "name"));
        if (name && strcmp(name, "spatial") != 0 && cJSON_IsFalse(member(extension, "optional"))) {
            return error_set(error, ERROR_BAD_FILE,
                             "needs the extension \"%s\", which doad does not know; mark it "
                             "optional if the samples can be read without it",
                             name);
        }
    }
    return true;
}

bool sigmf_meta_parse(const cJSON *json, uint64_t dataset_bytes, sigmf_meta *self,
                      doa_error *error) {
    *self = (sigmf_meta){.channel_index = NAN};
    const cJSON *global = member(json, "global");
    dataset about = {.frame.interleaved = true};
    uint64_t channels = 1, trailing_bytes = 0;
    if (!sigmf_check_extensions(global, error) ||
        !parse_datatype(cJSON_GetStringValue(member(global, "core:datatype")), &self->format,
                        error) ||
        !get_count(global, "core:num_channels", &channels, error) ||
        !get_number(global, "spatial:channel_index", &self->channel_index, error) ||
        !get_count(global, "core:offset", &about.first_index, error) ||
        !get_count(global, "core:trailing_bytes", &trailing_bytes, error) ||
        !get_number(global, "core:sample_rate", &about.frame.sample_rate_hz, error)) {
        return false;
    }
    if (channels < 1 || channels > SIGMF_MAX_CHANNELS) {
        return error_set(error, ERROR_BAD_FILE, "has a core:num_channels outside 1 to %d",
                         SIGMF_MAX_CHANNELS);
    }
    about.frame.type = stored_wire_type(self->format);
    about.frame.channels = self->channels = (uint32_t)channels;
    about.end_bytes = trailing_bytes < dataset_bytes ? dataset_bytes - trailing_bytes : 0;
    return add_captures(self, &about, member(json, "captures"), error);
}
