/* NumPy arrays. Each frame is a stretch. */
#include "proto/recording/npy_header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 32 << 20, SPAN_BYTES = 256 << 10, NEAR_BYTES = 16 << 10 };
enum { CACHE_LINE_BYTES = 64, LONG_RUN_BYTES = 512 };

typedef struct {
    reader base;
    sample_file file;
    npy_header header;
    stretch shape;
    uint64_t next_frame;

    /* In Fortran order a frame lies scattered over the whole file, a value in every run of
     * `frames`. So each pass over the file keeps the part of each run that holds a block of frames.
     */
    bool scattered;
    uint8_t *block;
    uint64_t block_first, block_frames;
} npy_reader;

static size_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static size_t frame_values(const npy_reader *self) {
    return self->header.rows * self->header.columns;
}

static size_t block_capacity(const npy_reader *self) {
    size_t bytes = sample_bytes(self->shape.frame.type);
    size_t frames = smaller(BLOCK_BYTES / frame_values(self), SPAN_BYTES) / bytes;
    return frames == 0 ? 1 : smaller(frames, self->header.frames);
}

/* An odd number of cache lines, or a frame's values would all compete for one set of the cache. */
static size_t run_pitch(const npy_reader *self) {
    size_t bytes = block_capacity(self) * sample_bytes(self->shape.frame.type);
    return bytes < LONG_RUN_BYTES ? bytes : ((bytes / CACHE_LINE_BYTES + 1) | 1) * CACHE_LINE_BYTES;
}

static bool load_block(npy_reader *self, uint64_t first_frame, doa_error *error) {
    const npy_header *header = &self->header;
    size_t bytes = sample_bytes(self->shape.frame.type), pitch = run_pitch(self);
    if (!self->block)
        self->block = malloc(frame_values(self) * pitch + SPAN_BYTES);
    if (!self->block)
        return error_no_memory(error);
    uint8_t *span = self->block + frame_values(self) * pitch;
    self->block_first = first_frame;
    self->block_frames = smaller(block_capacity(self), header->frames - first_frame);

    /* Where runs lie close together, one read spans several. */
    size_t run_bytes = header->frames * bytes;
    size_t most_runs = run_bytes < NEAR_BYTES ? SPAN_BYTES / run_bytes : 1;
    for (size_t run = 0; run < frame_values(self); run += most_runs) {
        size_t runs = smaller(most_runs, frame_values(self) - run);
        uint64_t skipped = (run * header->frames + first_frame) * stored_bytes(header->format);
        if (!sample_file_read(&self->file, header->data_offset + skipped,
                              (runs - 1) * header->frames + self->block_frames, span, error))
            return false;
        for (size_t i = 0; i < runs; i++)
            memcpy(self->block + (run + i) * pitch, span + i * run_bytes,
                   self->block_frames * bytes);
    }
    return true;
}

static inline void pick_values(const npy_reader *self, uint64_t frame, stretch_request request,
                               size_t bytes) {
    size_t rows = self->header.rows, pitch = run_pitch(self);
    const uint8_t *in =
        self->block + request.first * rows * pitch + (frame - self->block_first) * bytes;
    for (size_t column = 0; column < request.count; column++)
        for (size_t row = 0; row < rows; row++, in += pitch)
            memcpy(request.out + (row * request.row_length + column) * bytes, in, bytes);
}

static bool npy_read(reader *base, stretch_request request, doa_error *error) {
    npy_reader *self = (npy_reader *)base;
    uint64_t frame = self->next_frame - 1;
    if (!self->scattered) {
        uint64_t skipped = frame * frame_values(self) * stored_bytes(self->header.format);
        return sample_file_read_stretch(&self->file, self->header.data_offset + skipped,
                                        &self->shape, request, error);
    }
    if (frame - self->block_first >= self->block_frames && !load_block(self, frame, error))
        return false;
    /* The usual type gets a copy of the loop with a constant width. */
    if (self->shape.frame.type == SAMPLE_CF32)
        pick_values(self, frame, request, sample_bytes(SAMPLE_CF32));
    else
        pick_values(self, frame, request, sample_bytes(self->shape.frame.type));
    return true;
}

static bool npy_next(reader *base, stretch *out, doa_error *error) {
    npy_reader *self = (npy_reader *)base;
    (void)error;
    if (self->next_frame == self->header.frames)
        return false;
    self->next_frame++;
    *out = self->shape;
    return true;
}

static void npy_rewind(reader *base) {
    ((npy_reader *)base)->next_frame = 0;
}

static void npy_close(reader *base) {
    npy_reader *self = (npy_reader *)base;
    sample_file_close(&self->file);
    free(self->block);
    free(self);
}

static bool describe(npy_reader *self, bool covariances, doa_error *error) {
    const npy_header *header = &self->header;
    if (header->rows > UINT32_MAX)
        return error_set(error, ERROR_BAD_FILE, "has %" PRIu64 " rows, which cannot be elements",
                         header->rows);
    if (covariances && (header->rows != header->columns || !header->format.is_complex))
        return error_set(error, ERROR_BAD_FILE,
                         "holds %s %" PRIu64 " x %" PRIu64 " matrices, but a covariance is "
                         "complex and square",
                         header->format.is_complex ? "complex" : "real", header->rows,
                         header->columns);
    self->file.format = header->format;
    self->scattered = header->fortran_order && (header->frames > 1 || covariances);
    self->shape = (stretch){
        .frame = {.kind = covariances ? FRAME_COVARIANCE : FRAME_SNAPSHOTS,
                  .type = stored_wire_type(header->format),
                  .interleaved = header->fortran_order && !self->scattered,
                  .channels = (uint32_t)header->rows},
        .length = header->columns,
    };
    return true;
}

reader *npy_open(const char *path, bool covariances, doa_error *error) {
    reader functions = {npy_next, npy_read, npy_rewind, npy_close, .continuous = false};
    npy_reader *self = reader_create(sizeof *self, functions, error);
    if (!self)
        return NULL;
    return reader_keep_if(sample_file_open(&self->file, path, error) &&
                              npy_read_header(&self->file, &self->header, error) &&
                              describe(self, covariances, error),
                          &self->base);
}
