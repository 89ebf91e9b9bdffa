/* NumPy arrays. Each frame is a stretch. */
#include "proto/recording/npy_header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 32 << 20, SPAN_BYTES = 256 << 10 };

typedef struct {
    reader base;
    sample_file file;
    npy_header header;
    stretch shape;
    uint64_t next_frame;

    /* In Fortran order a frame lies scattered over the whole file, a value in every run of
     * `frames`. So each pass over the file gathers a block of frames. */
    bool scattered;
    uint8_t *block, *span;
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

/* Deals the runs in `span` out to the block's frames. */
static void deal_runs(npy_reader *self, size_t first_run, size_t runs) {
    const npy_header *header = &self->header;
    size_t bytes = sample_bytes(self->shape.frame.type);
    for (size_t run = 0; run < runs; run++) {
        size_t row = (first_run + run) % header->rows, column = (first_run + run) / header->rows;
        uint8_t *out = self->block + (row * header->columns + column) * bytes;
        const uint8_t *in = self->span + run * header->frames * bytes;
        for (size_t frame = 0; frame < self->block_frames; frame++)
            memcpy(out + frame * frame_values(self) * bytes, in + frame * bytes, bytes);
    }
}

static bool gather_block(npy_reader *self, uint64_t first_frame, doa_error *error) {
    const npy_header *header = &self->header;
    size_t bytes = sample_bytes(self->shape.frame.type);
    if (!self->block)
        self->block = malloc(block_capacity(self) * frame_values(self) * bytes + SPAN_BYTES);
    if (!self->block)
        return error_no_memory(error);
    self->span = self->block + block_capacity(self) * frame_values(self) * bytes;
    self->block_first = first_frame;
    self->block_frames = smaller(block_capacity(self), header->frames - first_frame);

    size_t most_runs = 1 + (SPAN_BYTES / bytes - self->block_frames) / header->frames;
    for (size_t run = 0; run < frame_values(self); run += most_runs) {
        size_t runs = smaller(most_runs, frame_values(self) - run);
        uint64_t skipped = (run * header->frames + first_frame) * stored_bytes(header->format);
        if (!sample_file_read(&self->file, header->data_offset + skipped,
                              (runs - 1) * header->frames + self->block_frames, self->span, error))
            return false;
        deal_runs(self, run, runs);
    }
    return true;
}

static bool npy_read(reader *base, stretch_request request, doa_error *error) {
    npy_reader *self = (npy_reader *)base;
    uint64_t frame = self->next_frame - 1;
    if (!self->scattered) {
        uint64_t skipped = frame * frame_values(self) * stored_bytes(self->header.format);
        return sample_file_read_stretch(&self->file, self->header.data_offset + skipped,
                                        &self->shape, request, error);
    }
    if (frame - self->block_first >= self->block_frames && !gather_block(self, frame, error))
        return false;
    size_t frame_bytes = frame_values(self) * sample_bytes(self->shape.frame.type);
    stretch_copy(&self->shape, self->block + (frame - self->block_first) * frame_bytes, request);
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
