#include "ctl/replay.h"

#include "ctl/console.h"
#include "ctl/kraken.h"
#include "dsp/covariance/staging.h"

#include <inttypes.h>
#include <string.h>

enum { SHOWN_PATH_BYTES = 140 };

bool replay_blame(const replay *self, doa_error *error) {
    const char *path = self->task->asked.file;
    size_t hidden = strlen(path) > SHOWN_PATH_BYTES ? strlen(path) - SHOWN_PATH_BYTES : 0;
    doa_error cause = *error;
    return cause.code != ERROR_NONE && error_set(error, cause.code, "%s%s: %s", hidden ? "..." : "",
                                                 path + hidden, cause.message);
}

static recording *open_source(const options *asked, size_t max_frame_bytes, doa_error *error) {
    recording_options how = {
        .cut = isnan(asked->snapshots) ? CUT_AS_STORED
               : asked->snapshots > 0  ? CUT_EVERY
                                       : CUT_NOWHERE,
        .snapshots = (uint32_t)given_or(asked->snapshots, 0),
        .covariance_snapshots = (uint32_t)given_or(asked->covariance, 0),
        .frequency_hz = given_or(asked->frequency_hz, 0),
        .sample_rate_hz = given_or(asked->sample_rate_hz, 0),
        .max_frame_bytes = max_frame_bytes,
    };
    if (strncmp(asked->file, KRAKEN_SCHEME, strlen(KRAKEN_SCHEME)) != 0)
        return recording_open(asked->file, &how, error);
    reader *receiver = kraken_open(asked->file + strlen(KRAKEN_SCHEME), error);
    return receiver ? recording_create(receiver, &how, error) : NULL;
}

bool replay_open(replay *self, const job *task, size_t max_frame_bytes, doa_error *error) {
    *self = (replay){.task = task, .shows_progress = true};
    if (!task->asked.file)
        return error_set(error, ERROR_BAD_CONFIG, "name a recording; see --help");
    self->source = open_source(&task->asked, max_frame_bytes, error);
    if (!self->source)
        return replay_blame(self, error);
    recording_extent extent = recording_measure(self->source);
    self->live = extent.live;
    self->total = (uint64_t)given_or(task->asked.frames, (double)extent.frames);
    if (!extent.live && self->total > extent.frames)
        self->total = extent.frames;
    if (extent.spare_snapshots > 0 && self->total == extent.frames)
        console_note("%s: leaving out %" PRIu64 " snapshots that fill no whole frame",
                     task->asked.file, extent.spare_snapshots);
    /* Stopping is a live receiver's normal end. A file that is not finished is no success. */
    if (extent.live)
        console_catch_interrupts();
    return true;
}

static bool check_fit(const array_settings *array, const doa_frame *frame, doa_error *error) {
    array_plan *plan = plan_create(array);
    admission admitted;
    bool fits = plan ? staging_admit(plan, frame, &admitted, error) : error_no_memory(error);
    plan_destroy(plan);
    if (error->code == ERROR_WRONG_CHANNELS && frame->snapshots == array->elements)
        error_set(error, ERROR_WRONG_CHANNELS,
                  "has %u channels of %u snapshots, and the array %u elements; is it transposed?",
                  frame->channels, frame->snapshots, array->elements);
    return fits;
}

bool replay_next(replay *self, doa_frame *frame, doa_error *error) {
    error->code = ERROR_NONE;
    if ((self->total > 0 && self->frames == self->total) || console_interrupted())
        return false;
    const config_array *array = self->task->array;
    if (!recording_next(self->source, frame, error) ||
        (self->frames == 0 && !check_fit(&array->settings, frame, error)))
        return replay_blame(self, error);
    frame->array_id = array->id;
    if (self->shows_progress)
        console_progress(self->frames, self->total);
    self->frames++;
    return true;
}

bool replay_read(replay *self, void *samples, doa_error *error) {
    return recording_read(self->source, samples, error) || replay_blame(self, error);
}

void replay_close(replay *self) {
    console_end_progress();
    recording_close(self->source);
}
