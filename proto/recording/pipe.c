/* WAV or bare samples on standard input, read as they come. Each stretch is one frame. */
#include "core/buffer.h"
#include "proto/recording/pipe_input.h"
#include "proto/recording/raw.h"

#include <inttypes.h>

/* A frame's memory grows by this much, as its samples come. */
enum { GROWTH_BYTES = 1 << 20 };

typedef struct {
    reader base;
    recording_options options;
    pipe_input input;
    stretch stream; /* whose length is what has been handed out */
    stretch current;
    work_buffer samples;
} pipe_reader;

/* One that is above the limit is left to be refused, as a file's is. */
static uint64_t wanted_length(const pipe_reader *self) {
    const recording_options *options = &self->options;
    uint64_t too_long = options->max_frame_bytes / frame_snapshot_bytes(&self->stream.frame) + 1;
    if (options->cut == CUT_AS_STORED) {
        return recording_default_length(options, &self->stream.frame);
    }
    return options->cut == CUT_EVERY ? smaller(options->snapshots, too_long) : too_long;
}

static bool fill(pipe_reader *self, uint64_t wanted, doa_error *error) {
    size_t bytes = frame_snapshot_bytes(&self->stream.frame), step = GROWTH_BYTES / bytes + 1;
    uint64_t *held = &self->current.length;
    for (*held = 0; *held < wanted && !self->input.ended;) {
        size_t count = smaller(step, wanted - *held);
        if (!work_reserve(&self->samples, (*held + count) * bytes)) {
            return error_no_memory(error);
        }
        uint8_t *out = (uint8_t *)self->samples.data + *held * bytes;
        *held += pipe_input_read(&self->input, out, count, bytes);
    }
    return self->input.failure == 0 ||
           error_set(error, ERROR_SYSTEM, "cannot be read: %s", strerror(self->input.failure));
}

/* As in a file, a short stretch is a frame only if it is the whole recording. */
static bool keeps_short_end(pipe_reader *self, doa_error *error) {
    uint64_t length = self->current.length;
    if (self->options.interrupted()) {
        return false;
    }
    if (self->stream.length > 0) {
        recording_note_spare(&self->options, length);
        return false;
    }
    return (length > 0 && self->options.cut != CUT_EVERY) ||
           error_set(error, ERROR_BAD_FILE,
                     "ended after %" PRIu64 " snapshots, which fill no frame", length);
}

static bool pipe_next(reader *base, stretch *out, doa_error *error) {
    pipe_reader *self = (pipe_reader *)base;
    uint64_t wanted = wanted_length(self);
    if (self->input.ended || !fill(self, wanted, error)) {
        return false;
    }
    size_t bytes = self->current.length * frame_snapshot_bytes(&self->stream.frame);
    if (self->options.raw && self->stream.length == 0 && bytes >= RAW_CHECKED_BYTES &&
        !raw_check_start(self->samples.data, error)) {
        return false;
    }
    if (self->current.length < wanted && !keeps_short_end(self, error)) {
        return false;
    }
    self->current.frame = self->stream.frame;
    self->current.frame.time_ns = stretch_time_ns(&self->stream, self->stream.length);
    self->stream.length += self->current.length;
    *out = self->current;
    return true;
}

static bool pipe_read(reader *base, stretch_request request, doa_error *error) {
    const pipe_reader *self = (pipe_reader *)base;
    (void)error;
    stretch_copy(&self->current, self->samples.data, request);
    return true;
}

static void pipe_close(reader *base) {
    pipe_reader *self = (pipe_reader *)base;
    pipe_input_close(&self->input);
    free(self->samples.data);
    free(self);
}

reader *pipe_open(const char *path, const recording_options *options, doa_error *error) {
    (void)path;
    reader functions = {.next = pipe_next, .read = pipe_read, .close = pipe_close};
    pipe_reader *self = reader_create(sizeof *self, functions, error);
    if (!self) {
        return NULL;
    }
    self->options = *options;
    bool opened = pipe_input_open(&self->input, &self->options, &self->stream.frame, error);
    if (options->sample_rate_hz != 0) {
        self->stream.frame.sample_rate_hz = options->sample_rate_hz;
    }
    return reader_keep_if(opened, &self->base);
}
