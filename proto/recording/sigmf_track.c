#include "proto/recording/sigmf_track.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool track_next(reader *base, stretch *out, doa_error *error) {
    sigmf_track *self = (sigmf_track *)base;
    (void)error;
    do {
        if (self->next_capture == self->meta.capture_count) {
            return false;
        }
        *out = self->meta.captures[self->next_capture++].samples;
    } while (out->length == 0);
    out->frame.type = sample_file_type(&self->data);
    return true;
}

/* Multiplies cf32 samples by exp(-j offset). */
static void undo_phase_offset(uint8_t *samples, size_t count, double offset_deg) {
    float cosine = (float)cos(offset_deg * M_PI / 180), sine = (float)sin(offset_deg * M_PI / 180);
    for (size_t i = 0; i < count; i++) {
        float was[2];
        memcpy(was, samples + i * sizeof was, sizeof was);
        float turned[2] = {was[0] * cosine + was[1] * sine, was[1] * cosine - was[0] * sine};
        memcpy(samples + i * sizeof turned, turned, sizeof turned);
    }
}

static bool track_read(reader *base, stretch_request request, doa_error *error) {
    const sigmf_track *self = (sigmf_track *)base;
    const sigmf_capture *capture = &self->meta.captures[self->next_capture - 1];
    if (!sample_file_read_stretch(&self->data, capture->offset, &capture->samples, request,
                                  error)) {
        return false;
    }
    if (self->data.as_floats && capture->phase_offset_deg != 0) {
        undo_phase_offset(request.out, request.count * self->meta.channels,
                          capture->phase_offset_deg);
    }
    return true;
}

static void track_rewind(reader *base) {
    ((sigmf_track *)base)->next_capture = 0;
}

static void track_close(reader *base) {
    sigmf_track *self = (sigmf_track *)base;
    sample_file_close(&self->data);
    free(self->meta.captures);
    free(self);
}

static bool open_dataset(sigmf_track *self, const archive_index *archive, const char *path,
                         const cJSON *json, doa_error *error) {
    const cJSON *global = cJSON_GetObjectItemCaseSensitive(json, "global");
    const char *name =
        cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(global, "core:dataset"));
    sigmf_path data = sigmf_sibling(path, name, name ? "" : ".sigmf-data");
    return sigmf_open_file(archive, data.text, &self->data, error) ||
           reader_blame(data.text, error);
}

static bool open_files(sigmf_track *self, const archive_index *archive, const char *path,
                       doa_error *error) {
    sigmf_path meta = sigmf_sibling(path, NULL, ".sigmf-meta");
    snprintf(self->name, sizeof self->name, "%s", basename(meta.text));
    cJSON *json = sigmf_load_json(archive, meta.text, error);
    if (!json) {
        return reader_blame(meta.text, error);
    }
    bool opened = open_dataset(self, archive, path, json, error) &&
                  (sigmf_meta_parse(json, self->data.bytes, &self->meta, error) ||
                   reader_blame(meta.text, error));
    cJSON_Delete(json);
    self->data.format = self->meta.format;
    return opened;
}

sigmf_track *sigmf_track_open(const archive_index *archive, const char *path, doa_error *error) {
    reader functions = {track_next, track_read, track_rewind, track_close, .continuous = true};
    sigmf_track *self = reader_create(sizeof *self, functions, error);
    if (!self) {
        return NULL;
    }
    self->data.descriptor = -1;
    return (sigmf_track *)reader_keep_if(open_files(self, archive, path, error), &self->base);
}
