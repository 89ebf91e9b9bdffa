/* SigMF: gathers the recordings of a collection, an archive or a command line, and puts their
 * channels in order. */
#include "proto/recording/side_by_side.h"
#include "proto/recording/sigmf_track.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    const archive_index *archive;
    size_t count;
    sigmf_track *tracks[SIGMF_MAX_CHANNELS];
} track_list;

static bool add_track(track_list *self, const char *path, doa_error *error) {
    if (self->count == SIGMF_MAX_CHANNELS) {
        return error_set(error, ERROR_BAD_FILE, "has more than %d recordings", SIGMF_MAX_CHANNELS);
    }
    self->tracks[self->count] = sigmf_track_open(self->archive, path, error);
    if (!self->tracks[self->count]) {
        return false;
    }
    self->count++;
    return true;
}

/* The specification shows a stream both as {"name": ..., "hash": ...} and as [name, hash]. */
static const char *stream_name(const cJSON *stream) {
    return cJSON_GetStringValue(
        cJSON_IsArray(stream) ? stream->child : cJSON_GetObjectItemCaseSensitive(stream, "name"));
}

static bool add_streams(track_list *self, const char *path, const cJSON *json, doa_error *error) {
    const cJSON *collection = cJSON_GetObjectItemCaseSensitive(json, "collection");
    const cJSON *stream, *streams = cJSON_GetObjectItemCaseSensitive(collection, "core:streams");
    int count = cJSON_GetArraySize(streams);
    if (count < 1 || count > SIGMF_MAX_CHANNELS) {
        return error_set(error, ERROR_BAD_FILE, "must list 1 to %d recordings in core:streams",
                         SIGMF_MAX_CHANNELS);
    }
    if (!sigmf_check_extensions(collection, error)) {
        return false;
    }
    cJSON_ArrayForEach(stream, streams) {
        if (!stream_name(stream)) {
            return error_set(error, ERROR_BAD_FILE, "has a stream with no name");
        }
        if (!add_track(self, sigmf_sibling(path, stream_name(stream), ".sigmf-meta").text, error)) {
            return false;
        }
    }
    return true;
}

static bool add_file(track_list *self, const char *path, doa_error *error) {
    if (!path_ends_in(path, ".sigmf-collection")) {
        return add_track(self, path, error);
    }
    cJSON *json = sigmf_load_json(self->archive, path, error);
    bool added = json && add_streams(self, path, json, error);
    cJSON_Delete(json);
    return added;
}

static int by_channel_index(const void *a, const void *b) {
    double first = (*(sigmf_track *const *)a)->meta.channel_index;
    double second = (*(sigmf_track *const *)b)->meta.channel_index;
    return (first > second) - (first < second);
}

static bool put_in_order(track_list *self, doa_error *error) {
    bool indexed = !isnan(self->tracks[0]->meta.channel_index);
    for (size_t i = 1; i < self->count; i++) {
        if (isnan(self->tracks[i]->meta.channel_index) == indexed) {
            return error_set(error, ERROR_BAD_FILE,
                             "only one of %s and %s has a spatial:channel_index",
                             self->tracks[i]->name, self->tracks[0]->name);
        }
    }
    if (!indexed) {
        return true;
    }
    qsort(self->tracks, self->count, sizeof(sigmf_track *), by_channel_index);
    for (size_t i = 1; i < self->count; i++) {
        const sigmf_track *before = self->tracks[i - 1], *track = self->tracks[i];
        double due = before->meta.channel_index + before->meta.channels;
        if (track->meta.channel_index != due) {
            return error_set(error, ERROR_BAD_FILE,
                             "%s has the spatial:channel_index %.0f, where %.0f is due after %s",
                             track->name, track->meta.channel_index, due, before->name);
        }
    }
    return true;
}

/* What a track's stretches will not show, or NULL. */
static const char *find_mismatch(const sigmf_meta *mine, const sigmf_meta *first) {
    if (!stored_alike(mine->format, first->format)) {
        return "datatype";
    }
    if (mine->capture_count != first->capture_count) {
        return "number of captures";
    }
    for (size_t i = 0; i < mine->capture_count; i++) {
        const sigmf_capture *a = &mine->captures[i], *b = &first->captures[i];
        if (a->states_global_index && b->states_global_index &&
            a->global_index != b->global_index) {
            return "core:global_index, so their samples are out of step";
        }
    }
    return mine->dropped_snapshots != first->dropped_snapshots
               ? "the samples that core:global_index shows as dropped, so they are out of step"
               : NULL;
}

static bool align(track_list *self, doa_error *error) {
    bool has_phase_offsets = false;
    for (size_t i = 0; i < self->count; i++) {
        const sigmf_track *track = self->tracks[i], *first = self->tracks[0];
        const char *mismatch = find_mismatch(&track->meta, &first->meta);
        if (mismatch) {
            return error_set(error, ERROR_BAD_FILE, "%s and %s differ in %s", track->name,
                             first->name, mismatch);
        }
        has_phase_offsets |= track->meta.has_phase_offsets;
    }
    for (size_t i = 0; i < self->count; i++) {
        self->tracks[i]->data.as_floats = has_phase_offsets;
    }
    return put_in_order(self, error);
}

/* Takes over the tracks, and closes them unless all were `gathered` and fit together. */
static reader *join(track_list *self, bool gathered, const recording_options *options,
                    doa_error *error) {
    reader *all = NULL;
    if (gathered && self->count > 0 && align(self, error)) {
        all = self->count == 1 ? &self->tracks[0]->base : side_by_side_create(self->count, error);
    }
    if (all && self->tracks[0]->meta.dropped_snapshots > 0) {
        recording_note(options, "the receiver dropped %" PRIu64 " snapshots between captures",
                       self->tracks[0]->meta.dropped_snapshots);
    }
    for (size_t i = 0; i < self->count; i++) {
        reader *track = &self->tracks[i]->base;
        if (reader_keep_if(all != NULL, track) && self->count > 1) {
            side_by_side_add(all, track, self->tracks[i]->name);
        }
    }
    return all;
}

reader *sigmf_open(const char *const *paths, size_t count, const recording_options *options,
                   doa_error *error) {
    track_list list = {0};
    bool gathered = true;
    for (size_t i = 0; gathered && i < count; i++) {
        gathered = add_file(&list, paths[i], error);
    }
    return join(&list, gathered, options, error);
}

static size_t count_members(const archive_index *archive, const char *extension) {
    size_t count = 0;
    for (size_t i = 0; i < archive->count; i++) {
        count += path_ends_in(archive->members[i].path, extension);
    }
    return count;
}

/* An archive's own order of files means nothing, so several recordings have to state theirs. */
static bool add_members(track_list *self, doa_error *error) {
    const archive_index *archive = self->archive;
    size_t collections = count_members(archive, ".sigmf-collection");
    if (collections > 1) {
        return error_set(error, ERROR_BAD_FILE, "holds %zu collections; unpack it, and name one",
                         collections);
    }
    const char *extension = collections == 1 ? ".sigmf-collection" : ".sigmf-meta";
    for (size_t i = 0; i < archive->count; i++) {
        if (path_ends_in(archive->members[i].path, extension) &&
            !add_file(self, archive->members[i].path, error)) {
            return false;
        }
    }
    if (self->count == 0) {
        return error_set(error, ERROR_BAD_FILE, "holds no .sigmf-meta file");
    }
    return collections == 1 || self->count == 1 || !isnan(self->tracks[0]->meta.channel_index) ||
           error_set(error, ERROR_BAD_FILE,
                     "holds %zu recordings, with no collection or spatial:channel_index to order "
                     "them; unpack it, and name the files in order",
                     self->count);
}

reader *sigmf_archive_open(const char *path, const recording_options *options, doa_error *error) {
    archive_index archive;
    track_list list = {.archive = &archive};
    bool gathered = archive_index_open(&archive, path, error) && add_members(&list, error);
    archive_index_close(&archive);
    return join(&list, gathered, options, error);
}
