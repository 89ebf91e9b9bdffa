#include "proto/recording/matrix.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 32 << 20, SPAN_BYTES = 256 << 10, NEAR_BYTES = 16 << 10 };
enum { CACHE_LINE_BYTES = 64, LONG_RUN_BYTES = 512 };

typedef struct {
    reader base;
    value_source values;
    void (*close_values)(void *context);
    matrix_shape shape;
    stretch each;
    bool transposed; /* a column for each channel */
    uint64_t next_frame;

    /* In Fortran order a frame lies scattered over the whole file, a value in every run of
     * `frames`. So each pass over the file keeps the part of each run that holds a block of frames.
     */
    bool scattered;
    uint8_t *block;
    uint64_t block_first, block_frames;
} matrix_reader;

static size_t frame_values(const matrix_reader *self) {
    return self->shape.rows * self->shape.columns;
}

static size_t block_capacity(const matrix_reader *self) {
    size_t bytes = sample_bytes(self->each.frame.type);
    size_t frames = smaller(BLOCK_BYTES / frame_values(self), SPAN_BYTES) / bytes;
    return frames == 0 ? 1 : smaller(frames, self->shape.frames);
}

/* An odd number of cache lines, or a frame's values would all compete for one set of the cache. */
static size_t run_pitch(const matrix_reader *self) {
    size_t bytes = block_capacity(self) * sample_bytes(self->each.frame.type);
    return bytes < LONG_RUN_BYTES ? bytes : ((bytes / CACHE_LINE_BYTES + 1) | 1) * CACHE_LINE_BYTES;
}

static bool load_block(matrix_reader *self, uint64_t first_frame, doa_error *error) {
    const matrix_shape *shape = &self->shape;
    size_t bytes = sample_bytes(self->each.frame.type), pitch = run_pitch(self);
    if (!self->block) {
        self->block = malloc(frame_values(self) * pitch + SPAN_BYTES);
    }
    if (!self->block) {
        return error_no_memory(error);
    }
    uint8_t *span = self->block + frame_values(self) * pitch;
    self->block_first = first_frame;
    self->block_frames = smaller(block_capacity(self), shape->frames - first_frame);

    /* Where runs lie close together, one read spans several. */
    size_t run_bytes = shape->frames * bytes;
    size_t most_runs = run_bytes < NEAR_BYTES ? SPAN_BYTES / run_bytes : 1;
    for (size_t run = 0; run < frame_values(self); run += most_runs) {
        size_t runs = smaller(most_runs, frame_values(self) - run);
        if (!self->values.read(self->values.context, run * shape->frames + first_frame,
                               (runs - 1) * shape->frames + self->block_frames, span, error)) {
            return false;
        }
        for (size_t i = 0; i < runs; i++) {
            memcpy(self->block + (run + i) * pitch, span + i * run_bytes,
                   self->block_frames * bytes);
        }
    }
    return true;
}

static inline void pick_values(const matrix_reader *self, uint64_t frame, stretch_request request,
                               size_t bytes) {
    size_t pitch = run_pitch(self), column_pitch = self->shape.rows * pitch;
    size_t channel_pitch = self->transposed ? column_pitch : pitch;
    size_t snapshot_pitch = self->transposed ? pitch : column_pitch;
    size_t channels = self->each.frame.channels;
    const uint8_t *in =
        self->block + request.first * snapshot_pitch + (frame - self->block_first) * bytes;
    for (size_t snapshot = 0; snapshot < request.count; snapshot++, in += snapshot_pitch) {
        for (size_t channel = 0; channel < channels; channel++) {
            memcpy(request.out + (channel * request.row_length + snapshot) * bytes,
                   in + channel * channel_pitch, bytes);
        }
    }
}

static bool matrix_read(reader *base, stretch_request request, doa_error *error) {
    matrix_reader *self = (matrix_reader *)base;
    uint64_t frame = self->next_frame - 1;
    if (!self->scattered) {
        return stretch_gather(&self->each, self->values, frame * frame_values(self), request,
                              error);
    }
    if (frame - self->block_first >= self->block_frames && !load_block(self, frame, error)) {
        return false;
    }
    /* The usual type gets a copy of the loop with a constant width. */
    if (self->each.frame.type == SAMPLE_CF32) {
        pick_values(self, frame, request, sample_bytes(SAMPLE_CF32));
    } else {
        pick_values(self, frame, request, sample_bytes(self->each.frame.type));
    }
    return true;
}

static bool matrix_next(reader *base, stretch *out, doa_error *error) {
    matrix_reader *self = (matrix_reader *)base;
    (void)error;
    if (self->next_frame == self->shape.frames) {
        return false;
    }
    self->next_frame++;
    *out = self->each;
    return true;
}

static void matrix_rewind(reader *base) {
    ((matrix_reader *)base)->next_frame = 0;
}

static void matrix_close(reader *base) {
    matrix_reader *self = (matrix_reader *)base;
    self->close_values(self->values.context);
    free(self->block);
    free(self);
}

bool matrix_axis_fits(uint64_t size, const recording_options *options) {
    return options->may_have_more_channels ? size >= options->channels : size == options->channels;
}

static bool find_channel_axis(matrix_reader *self, const recording_options *options,
                              doa_error *error) {
    uint64_t rows = self->shape.rows, columns = self->shape.columns;
    if (!matrix_axis_fits(columns, options) || rows == options->channels) {
        return true;
    }
    self->transposed = !matrix_axis_fits(rows, options);
    if (self->transposed) {
        recording_note(options, "taking its %" PRIu64 " columns as the channels", columns);
    }
    /* An array that picks its channels would take a long column for so many of them. */
    return self->transposed || rows <= columns ||
           error_set(error, ERROR_BAD_FILE,
                     "is %" PRIu64 " x %" PRIu64 ", and either could be its channels; say which "
                     "with --channels",
                     rows, columns);
}

static bool check_covariances(const matrix_shape *shape, doa_error *error) {
    return (shape->rows == shape->columns && sample_is_complex(shape->type)) ||
           error_set(error, ERROR_BAD_FILE,
                     "holds %s %" PRIu64 " x %" PRIu64 " matrices, but a covariance is "
                     "complex and square",
                     sample_is_complex(shape->type) ? "complex" : "real", shape->rows,
                     shape->columns);
}

static bool describe(matrix_reader *self, const recording_options *options, doa_error *error) {
    const matrix_shape *shape = &self->shape;
    bool covariances = options->covariance_snapshots > 0;
    if (!(covariances ? check_covariances(shape, error)
                      : find_channel_axis(self, options, error))) {
        return false;
    }
    uint64_t channels = self->transposed ? shape->columns : shape->rows;
    if (channels > UINT32_MAX) {
        return error_set(error, ERROR_BAD_FILE, "has %" PRIu64 " channels, too many for an array",
                         channels);
    }
    self->scattered = shape->fortran_order && (shape->frames > 1 || covariances);
    self->each = (stretch){
        .frame = {.kind = covariances ? FRAME_COVARIANCE : FRAME_SNAPSHOTS,
                  .type = shape->type,
                  .interleaved = shape->fortran_order != self->transposed && !self->scattered,
                  .channels = (uint32_t)channels},
        .length = self->transposed ? shape->rows : shape->columns,
    };
    return true;
}

reader *matrix_open(matrix_shape shape, value_source values, void (*close_values)(void *context),
                    const recording_options *options, doa_error *error) {
    reader functions = {matrix_next, matrix_read, matrix_rewind, matrix_close, .continuous = false};
    matrix_reader *self = reader_create(sizeof *self, functions, error);
    if (!self) {
        close_values(values.context);
        return NULL;
    }
    self->shape = shape;
    self->values = values;
    self->close_values = close_values;
    return reader_keep_if(describe(self, options, error), &self->base);
}
