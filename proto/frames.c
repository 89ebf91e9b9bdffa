#include "proto/frames.h"

#include "proto/doad_wire.h"

#include <string.h>

static_assert(sizeof(doad_frame_header) == FRAME_HEADER_BYTES, "one header");
static_assert((int)DOAD_I32 == SAMPLE_I32 && (int)DOAD_POSE == FRAME_POSE, "one code");
static_assert(offsetof(frame_extension, doppler_cycles) == DOAD_DOPPLER_CYCLES * sizeof(double),
              "one order");

static bool check_identity(const doad_frame_header *header, doa_error *error) {
    const uint8_t *magic = (const uint8_t *)header->magic;
    if (memcmp(magic, DOAD_FRAME_MAGIC, sizeof header->magic) != 0)
        return error_set(error, ERROR_BAD_HEADER,
                         "a frame starts with the magic DOAF, not with the bytes %02x %02x %02x "
                         "%02x; samples with no header need an input with \"raw\"",
                         magic[0], magic[1], magic[2], magic[3]);
    if (header->version != DOAD_FRAME_VERSION)
        return error_set(error, ERROR_BAD_HEADER,
                         "the header has version %u; doad reads version %d", header->version,
                         DOAD_FRAME_VERSION);
    return true;
}

static bool check_shape(const doad_frame_header *header, doa_error *error) {
    if (header->kind > DOAD_POSE)
        return error_set(error, ERROR_BAD_HEADER,
                         "the kind is %u, but must be 0 (snapshots), 1 (covariance) or 2 (pose)",
                         header->kind);
    if (header->sample_type >= SAMPLE_TYPE_COUNT)
        return error_set(error, ERROR_BAD_HEADER, "the sample type is %u, but must be 0 to %d",
                         header->sample_type, SAMPLE_TYPE_COUNT - 1);
    if (header->layout > DOAD_INTERLEAVED)
        return error_set(error, ERROR_BAD_HEADER,
                         "the layout is %u, but must be 0 (by channel) or 1 (interleaved)",
                         header->layout);
    if (header->extension_bytes % sizeof(double) != 0 ||
        header->extension_bytes > DOAD_MAX_EXTENSION_BYTES) {
        return error_set(error, ERROR_BAD_HEADER,
                         "the extension has %u bytes, but must have a multiple of 8, up to %d",
                         header->extension_bytes, DOAD_MAX_EXTENSION_BYTES);
    }
    if (header->kind == DOAD_POSE) {
        return (header->channels == 0 && header->snapshots == 0 && header->extension_bytes > 0) ||
               error_set(error, ERROR_BAD_HEADER,
                         "kind 2 is a pose, which needs 0 channels, 0 snapshots and an extension");
    }
    if (header->channels == 0 || header->snapshots == 0)
        return error_set(error, ERROR_BAD_HEADER, "the header has 0 %s",
                         header->channels == 0 ? "channels" : "snapshots");
    return true;
}

static void skip(frame_reader *self, size_t bytes) {
    self->next += bytes;
    self->bytes_left -= bytes;
}

static bool read_header(frame_reader *self, doa_answer *answer) {
    doad_frame_header header;
    if (self->bytes_left < sizeof header)
        return error_set(&answer->error, ERROR_TRUNCATED,
                         "only %zu bytes are left where a header of %zu should start",
                         self->bytes_left, sizeof header);
    memcpy(&header, self->next, sizeof header);
    skip(self, sizeof header);
    if (!check_identity(&header, &answer->error))
        return false;

    doa_frame *frame = &answer->frame;
    answer->has_header = true;
    frame->array_id = header.array_id;
    frame->sequence = header.sequence;
    frame->time_ns = header.time_ns;
    frame->tag = header.tag;
    if (!check_shape(&header, &answer->error))
        return false;

    frame->kind = header.kind;
    frame->type = header.sample_type;
    frame->interleaved = header.layout == DOAD_INTERLEAVED;
    frame->channels = header.channels;
    frame->snapshots = header.snapshots;
    frame->frequency_hz = header.frequency_hz;
    frame->sample_rate_hz = header.sample_rate_hz;
    self->extension_due = header.extension_bytes;
    return true;
}

static bool read_extension(frame_reader *self, doa_answer *answer) {
    size_t bytes = self->extension_due;
    if (bytes > self->bytes_left) {
        return error_set(
            &answer->error, ERROR_TRUNCATED,
            "the header announces an extension of %zu bytes, but only %zu follow it in one part",
            bytes, self->bytes_left);
    }
    frame_extension values = frame_stated(&answer->frame);
    memcpy(&values, self->next, bytes < sizeof values ? bytes : sizeof values);
    frame_state(&answer->frame, values);
    skip(self, bytes);
    self->extension_due = 0;
    return true;
}

static bool awaits_part(const frame_reader *self) {
    return self->bytes_left == 0 && self->more_parts;
}

/* Leaves a frame that has an error with no size, so that nobody adds up a header's wild counts. */
static void drop_samples(doa_frame *frame) {
    frame->channels = 0;
    frame->snapshots = 0;
    frame->samples = NULL;
}

/* False where the start of the next frame is lost too. */
static bool read_samples(frame_reader *self, doa_answer *answer) {
    doa_frame *frame = &answer->frame;
    size_t bytes = frame_payload_bytes(frame);
    if (bytes > self->bytes_left)
        return error_set(&answer->error, ERROR_TRUNCATED,
                         "the header announces %u x %u values of %zu bytes each, but only %zu "
                         "bytes follow it in one part",
                         frame->channels, frame_row_length(frame), sample_bytes(frame->type),
                         self->bytes_left);
    frame->samples = self->next;
    skip(self, bytes);
    if (frame->kind == FRAME_COVARIANCE && !sample_is_complex(frame->type)) {
        error_set(&answer->error, ERROR_WRONG_SAMPLE_TYPE,
                  "a covariance needs a complex sample type, and type %d is real", frame->type);
        drop_samples(frame);
    }
    return true;
}

static bool end_message(frame_reader *self, doa_answer *answer) {
    drop_samples(&answer->frame);
    self->bytes_left = 0;
    self->message_lost = true;
    return true;
}

void frame_reader_feed(frame_reader *self, const void *part, size_t bytes, bool more_parts) {
    if (!self->message_open)
        *self = (frame_reader){.message_open = true, .message_empty = true};
    self->next = part;
    self->bytes_left = self->message_lost ? 0 : bytes;
    self->more_parts = more_parts;
    self->message_empty &= bytes == 0;
}

/* Whether an answer is due although the part is used up. */
static bool ends_badly(const frame_reader *self) {
    return !self->more_parts && !self->message_lost && (self->samples_due || self->message_empty);
}

bool frame_reader_next(frame_reader *self, doa_answer *answer) {
    if (self->bytes_left == 0 && !ends_badly(self)) {
        self->message_open = self->more_parts;
        return false;
    }
    answer->error.code = ERROR_NONE;
    answer->has_header = self->samples_due;
    answer->frame = self->samples_due ? self->frame : (doa_frame){0};
    if (self->message_empty) {
        error_set(&answer->error, ERROR_TRUNCATED, "the message is empty");
        return end_message(self, answer);
    }
    if (!self->samples_due && !read_header(self, answer))
        return end_message(self, answer);

    if (self->extension_due > 0 && !awaits_part(self) && !read_extension(self, answer)) {
        return end_message(self, answer);
    }
    self->samples_due =
        awaits_part(self) && (answer->frame.kind != FRAME_POSE || self->extension_due > 0);
    if (self->samples_due) {
        self->frame = answer->frame;
        return false;
    }
    return read_samples(self, answer) || end_message(self, answer);
}

size_t frame_write_header(const doa_frame *frame, uint8_t *out) {
    doad_frame_header fields = {
        .magic = DOAD_FRAME_MAGIC,
        .version = DOAD_FRAME_VERSION,
        .kind = (uint8_t)frame->kind,
        .sample_type = (uint8_t)frame->type,
        .layout = frame->interleaved ? DOAD_INTERLEAVED : DOAD_BY_CHANNEL,
        .array_id = frame->array_id,
        .channels = frame->channels,
        .snapshots = frame->snapshots,
        .extension_bytes = frame->has_extension ? sizeof frame->extension : 0,
        .sequence = frame->sequence,
        .time_ns = frame->time_ns,
        .frequency_hz = frame->frequency_hz,
        .sample_rate_hz = frame->sample_rate_hz,
        .tag = frame->tag,
    };
    memcpy(out, &fields, sizeof fields);
    if (frame->has_extension) {
        memcpy(out + sizeof fields, &frame->extension, sizeof frame->extension);
    }
    return frame_preamble_bytes(frame);
}
