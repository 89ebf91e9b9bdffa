/* Cuts a reader's stretches into frames, or joins them into one. */
#include "proto/recording/recording.h"

#include "proto/recording/overdrive.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct recording {
    reader *source;
    recording_options options;
    recording_extent extent;
    stretch whole; /* the first stretch, with the length of all */
    stretch current;
    uint64_t position; /* in `current`, behind the frame that was described last */
    doa_frame frame;
    uint64_t sequence;
    uint64_t calibrations; /* stretches that were skipped */
    overdrive clipping;
};

static bool next_stretch(recording *self, stretch *out, doa_error *error) {
    error->code = ERROR_NONE;
    do {
        if (!self->source->next(self->source, out, error)) {
            return false;
        }
        self->calibrations += out->is_calibration;
    } while (out->is_calibration);
    if (self->options.frequency_hz != 0) {
        out->frame.frequency_hz = self->options.frequency_hz;
    }
    if (self->options.sample_rate_hz != 0) {
        out->frame.sample_rate_hz = self->options.sample_rate_hz;
    }
    return true;
}

static uint64_t frame_length(const recording *self, const stretch *part) {
    if (self->options.cut == CUT_EVERY) {
        return self->options.snapshots;
    }
    if (self->options.cut == CUT_NOWHERE || !self->source->continuous) {
        return part->length;
    }
    return smaller(recording_default_length(&self->options, &part->frame), part->length);
}

static bool check_size(const recording *self, const stretch *part, doa_error *error) {
    uint64_t length = frame_length(self, part);
    if (length <= UINT32_MAX &&
        length <= self->options.max_frame_bytes / frame_snapshot_bytes(&part->frame)) {
        return true;
    }
    return error_set(error, ERROR_BAD_FILE,
                     "a frame of %u x %" PRIu64 " values is above the limit of %zu bytes; cut it "
                     "into shorter ones with --snapshots",
                     part->frame.channels, length, self->options.max_frame_bytes);
}

static bool is_same_angle(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool is_same_pose(recording_pose a, recording_pose b) {
    return a.stated == b.stated && is_same_angle(a.heading_deg, b.heading_deg) &&
           is_same_angle(a.pitch_deg, b.pitch_deg) && is_same_angle(a.roll_deg, b.roll_deg);
}

static bool survey_stretch(recording *self, const stretch *part, doa_error *error) {
    uint64_t earlier = self->whole.length;
    if (earlier == 0) {
        self->whole = *part;
    }
    self->whole.length = earlier + part->length;
    self->whole.overdriven |= part->overdriven;
    if (part->frame.channels != self->whole.frame.channels) {
        return error_set(error, ERROR_BAD_FILE, "changes from %u channels to %u on the way",
                         self->whole.frame.channels, part->frame.channels);
    }
    if (self->options.cut == CUT_NOWHERE &&
        part->frame.frequency_hz != self->whole.frame.frequency_hz) {
        return error_set(error, ERROR_BAD_FILE,
                         "changes its carrier on the way, so it cannot be one frame");
    }
    if (self->options.cut == CUT_NOWHERE && !is_same_pose(part->pose, self->whole.pose)) {
        return error_set(error, ERROR_BAD_FILE,
                         "changes its heading on the way, so it cannot be one frame");
    }
    self->extent.frames += part->length / frame_length(self, part);
    self->extent.spare_snapshots += part->length % frame_length(self, part);
    return check_size(self, self->options.cut == CUT_NOWHERE ? &self->whole : part, error);
}

static bool survey(recording *self, doa_error *error) {
    stretch part;
    while (next_stretch(self, &part, error)) {
        if (!survey_stretch(self, &part, error)) {
            return false;
        }
    }
    if (error->code != ERROR_NONE) {
        return false;
    }
    if (self->calibrations > 0) {
        recording_note(&self->options, "skipping captures of a calibration signal: %" PRIu64,
                       self->calibrations);
    }
    if (self->whole.length == 0) {
        return error_set(error, ERROR_BAD_FILE, "holds no samples to take a bearing from");
    }
    if (self->extent.frames == 0) {
        return error_set(error, ERROR_BAD_FILE,
                         "has no %u snapshots in a row to fill a frame, and %" PRIu64 " in all",
                         self->options.snapshots, self->whole.length);
    }
    if (self->options.cut == CUT_NOWHERE) {
        self->extent.frames = 1;
    }
    self->source->rewind(self->source);
    return true;
}

static bool prepare(recording *self, doa_error *error) {
    if (self->options.covariance_snapshots > 0 && self->options.cut != CUT_AS_STORED) {
        return error_set(error, ERROR_BAD_FILE, "--snapshots cannot cut or join covariances");
    }
    self->extent.live = !self->source->rewind;
    /* What cannot be surveyed has to come in one stretch to be one frame. */
    if (self->extent.live && self->options.cut == CUT_NOWHERE) {
        self->options.cut = CUT_AS_STORED;
    }
    return self->extent.live || survey(self, error);
}

recording *recording_create(reader *source, const recording_options *options, doa_error *error) {
    recording *self = malloc(sizeof *self);
    if (!self) {
        source->close(source);
        error_no_memory(error);
        return NULL;
    }
    *self = (recording){.source = source, .options = *options};
    if (prepare(self, error)) {
        return self;
    }
    recording_close(self);
    return NULL;
}

recording_extent recording_measure(const recording *self) {
    return self->extent;
}

/* Moves on to a stretch that has a frame left in it. */
static bool find_room(recording *self, doa_error *error) {
    if (self->options.cut == CUT_NOWHERE) {
        self->current = self->whole;
        return self->sequence == 0;
    }
    while (self->current.length == 0 ||
           self->current.length - self->position < frame_length(self, &self->current)) {
        self->position = 0;
        self->current.length = 0;
        if (!next_stretch(self, &self->current, error) ||
            !check_size(self, &self->current, error)) {
            return false;
        }
    }
    return true;
}

bool recording_next(recording *self, doa_frame *frame, doa_error *error) {
    error->code = ERROR_NONE;
    if (!find_room(self, error)) {
        return false;
    }
    uint32_t length = (uint32_t)frame_length(self, &self->current);
    self->frame = self->current.frame;
    self->frame.snapshots =
        self->frame.kind == FRAME_COVARIANCE ? self->options.covariance_snapshots : length;
    self->frame.sequence = self->sequence++;
    self->frame.time_ns = stretch_time_ns(&self->current, self->position);
    self->position += length;
    overdrive_add(&self->clipping, self->current.overdriven, &self->options);
    *frame = self->frame;
    return true;
}

recording_pose recording_frame_pose(const recording *self) {
    return self->current.pose;
}

static bool read_joined(recording *self, uint8_t *out, doa_error *error) {
    const doa_frame *frame = &self->frame;
    size_t step_bytes =
        frame->interleaved ? frame_snapshot_bytes(frame) : sample_bytes(frame->type);
    stretch part;
    for (size_t done = 0; done < frame->snapshots; done += part.length) {
        if (!next_stretch(self, &part, error) || part.length > frame->snapshots - done ||
            part.frame.channels != frame->channels) {
            return error_set(error, ERROR_BAD_FILE, "changed while it was being read");
        }
        stretch_request request = {0, part.length, out + done * step_bytes, frame->snapshots};
        if (!self->source->read(self->source, request, error)) {
            return false;
        }
    }
    return true;
}

bool recording_read(recording *self, void *samples, doa_error *error) {
    if (self->options.cut == CUT_NOWHERE) {
        return read_joined(self, samples, error);
    }
    size_t length = frame_row_length(&self->frame);
    stretch_request request = {self->position - length, length, samples, length};
    return self->source->read(self->source, request, error);
}

void recording_close(recording *self) {
    if (!self) {
        return;
    }
    overdrive_sum_up(&self->clipping, self->sequence, &self->options);
    self->source->close(self->source);
    free(self);
}
