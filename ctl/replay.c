#include "ctl/replay.h"

#include "ctl/console.h"
#include "ctl/source.h"
#include "dsp/covariance/staging.h"

#include <string.h>

bool replay_blame(const replay *self, doa_error *error) {
    doa_error cause = *error;
    return cause.code != ERROR_NONE &&
           error_set(error, cause.code, "%s: %s", self->name, cause.message);
}

void replay_advise(doa_error *error, const char *advice) {
    doa_error cause = *error;
    error_set(error, cause.code, "%s; %s", cause.message, advice);
}

static void make_name(replay *self, const options *asked) {
    const char *path = asked->files[0];
    path = strcmp(path, STANDARD_INPUT) == 0 ? "standard input" : path;
    size_t hidden = strlen(path) > SHOWN_PATH_BYTES ? strlen(path) - SHOWN_PATH_BYTES : 0;
    int used = snprintf(self->name, sizeof self->name, "%s%s", hidden ? "..." : "", path + hidden);
    if (asked->file_count > 1) {
        snprintf(self->name + used, sizeof self->name - used, " and %zu more",
                 asked->file_count - 1);
    }
}

bool replay_open(replay *self, const job *task, size_t max_frame_bytes, doa_error *error) {
    *self = (replay){.task = task, .shows_progress = true};
    if (task->asked.file_count == 0) {
        return error_set(error, ERROR_BAD_CONFIG, "name a recording; see --help");
    }
    make_name(self, &task->asked);
    recording_options how = {.max_frame_bytes = max_frame_bytes,
                             .name = self->name,
                             .note = console_note,
                             .interrupted = console_interrupted};
    self->source = source_open(task, &how, error);
    if (!self->source) {
        return replay_blame(self, error);
    }
    recording_extent extent = recording_measure(self->source);
    self->live = extent.live;
    self->total = (uint64_t)given_or(task->asked.frames, (double)extent.frames);
    if (!extent.live && self->total > extent.frames) {
        self->total = extent.frames;
    }
    if (self->total == extent.frames) {
        recording_note_spare(&how, extent.spare_snapshots);
    }
    /* Stopping is a live receiver's normal end. A file that is not finished is no success. */
    if (extent.live) {
        console_catch_interrupts();
    }
    return true;
}

static bool check_fit(const job *task, const doa_frame *frame, doa_error *error) {
    const array_settings *array = &task->array->settings;
    if (task->asked.file_count == 1 &&
        given_or(task->asked.channels, frame->channels) != frame->channels) {
        return error_set(error, ERROR_WRONG_CHANNELS, "has %u channels, and --channels says %.0f",
                         frame->channels, task->asked.channels);
    }
    array_plan *plan = plan_create(array);
    admission admitted;
    bool fits = plan ? staging_admit(plan, frame, &admitted, error) : error_no_memory(error);
    plan_destroy(plan);
    if (error->code == ERROR_WRONG_SAMPLE_TYPE && frame->channels >= 2 * array->elements) {
        replay_advise(error, "for audio with pairs of I and Q, give --iq");
    }
    if (error->code == ERROR_BAD_FREQUENCY && array->wideband && frame->sample_rate_hz == 0) {
        replay_advise(error, "give --sample-rate");
    }
    return fits;
}

bool replay_next(replay *self, doa_frame *frame, doa_error *error) {
    error->code = ERROR_NONE;
    if ((self->total > 0 && self->frames == self->total) || console_interrupted()) {
        return false;
    }
    const config_array *array = self->task->array;
    if (!recording_next(self->source, frame, error) ||
        (self->frames == 0 && !check_fit(self->task, frame, error))) {
        return replay_blame(self, error);
    }
    frame->array_id = array->id;
    recording_pose stood = recording_frame_pose(self->source);
    if (stood.stated) {
        frame_state(frame,
                    (frame_extension){{stood.heading_deg, stood.pitch_deg, stood.roll_deg}, NAN});
    }
    if (self->shows_progress) {
        console_progress(self->frames, self->total);
    }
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
