/* SigMF: one recording with interleaved channels, or a collection with a recording to a channel.
 * Each capture is a stretch, so no frame spans a change of carrier or a gap. */
#include "proto/recording/sigmf_files.h"
#include "proto/recording/sigmf_track.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    reader base;
    size_t track_count;
    sigmf_track *tracks;
    size_t next_capture;
} sigmf_reader;

static bool sigmf_next(reader *base, stretch *out, doa_error *error) {
    sigmf_reader *self = (sigmf_reader *)base;
    (void)error;
    do {
        if (self->next_capture == self->tracks[0].capture_count)
            return false;
        *out = self->tracks[0].captures[self->next_capture++].samples;
    } while (out->length == 0);
    if (self->track_count > 1) {
        out->frame.channels = (uint32_t)self->track_count;
        out->frame.interleaved = false;
    }
    return true;
}

static bool sigmf_read(reader *base, stretch_request request, doa_error *error) {
    sigmf_reader *self = (sigmf_reader *)base;
    for (size_t i = 0; i < self->track_count; i++) {
        const sigmf_capture *capture = &self->tracks[i].captures[self->next_capture - 1];
        if (i > 0)
            request.out += request.row_length * sample_bytes(capture->samples.frame.type);
        if (!sample_file_read_stretch(&self->tracks[i].data, capture->offset, &capture->samples,
                                      request, error))
            return false;
    }
    return true;
}

static void sigmf_rewind(reader *base) {
    ((sigmf_reader *)base)->next_capture = 0;
}

static void sigmf_close(reader *base) {
    sigmf_reader *self = (sigmf_reader *)base;
    for (size_t i = 0; i < self->track_count; i++)
        sigmf_track_close(&self->tracks[i]);
    free(self->tracks);
    free(self);
}

/* What keeps a track from being a channel beside the first one, or NULL. */
static const char *find_mismatch(const sigmf_track *track, const sigmf_track *first) {
    if (track->capture_count != first->capture_count)
        return "number of captures";
    for (size_t i = 0; i < track->capture_count; i++) {
        const stretch *mine = &track->captures[i].samples, *theirs = &first->captures[i].samples;
        if (mine->frame.channels != 1 || theirs->frame.channels != 1)
            return "channels, of which each stream must have one";
        if (mine->frame.type != theirs->frame.type)
            return "datatype";
        if (mine->frame.sample_rate_hz != theirs->frame.sample_rate_hz)
            return "sample rate";
        if (mine->frame.frequency_hz != theirs->frame.frequency_hz)
            return "carrier";
        if (mine->length != theirs->length)
            return "length, so one of them is cut short";
    }
    return NULL;
}

static bool make_room(sigmf_reader *self, size_t tracks, doa_error *error) {
    self->tracks = calloc(tracks, sizeof *self->tracks);
    return self->tracks || error_no_memory(error);
}

static bool add_track(sigmf_reader *self, const char *path, doa_error *error) {
    sigmf_track *track = &self->tracks[self->track_count++];
    if (!sigmf_track_open(track, path, error))
        return false;
    const char *mismatch = track == self->tracks ? NULL : find_mismatch(track, self->tracks);
    return !mismatch || error_set(error, ERROR_BAD_FILE, "%s and the first stream differ in %s",
                                  basename(path), mismatch);
}

/* The specification shows a stream both as {"name": ..., "hash": ...} and as [name, hash]. */
static const char *stream_name(const cJSON *stream) {
    return cJSON_GetStringValue(
        cJSON_IsArray(stream) ? stream->child : cJSON_GetObjectItemCaseSensitive(stream, "name"));
}

static bool add_streams(sigmf_reader *self, const char *path, const cJSON *json, doa_error *error) {
    const cJSON *collection = cJSON_GetObjectItemCaseSensitive(json, "collection");
    const cJSON *stream, *streams = cJSON_GetObjectItemCaseSensitive(collection, "core:streams");
    int count = cJSON_GetArraySize(streams);
    if (count < 1 || count > SIGMF_MAX_CHANNELS)
        return error_set(error, ERROR_BAD_FILE, "must list 1 to %d recordings in core:streams",
                         SIGMF_MAX_CHANNELS);
    if (!make_room(self, (size_t)count, error))
        return false;
    cJSON_ArrayForEach(stream, streams) {
        if (!stream_name(stream))
            return error_set(error, ERROR_BAD_FILE, "has a stream with no name");
        if (!add_track(self, sigmf_sibling(path, stream_name(stream), ".sigmf-meta").text, error))
            return false;
    }
    return true;
}

static bool add_tracks(sigmf_reader *self, const char *path, doa_error *error) {
    if (strcasecmp(strrchr(path, '.'), ".sigmf-collection") != 0)
        return make_room(self, 1, error) && add_track(self, path, error);
    cJSON *json = sigmf_load_json(path, error);
    bool added = json && add_streams(self, path, json, error);
    cJSON_Delete(json);
    return added;
}

reader *sigmf_open(const char *path, doa_error *error) {
    reader functions = {sigmf_next, sigmf_read, sigmf_rewind, sigmf_close, .continuous = true};
    sigmf_reader *self = reader_create(sizeof *self, functions, error);
    return self ? reader_keep_if(add_tracks(self, path, error), &self->base) : NULL;
}
