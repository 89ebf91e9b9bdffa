/* Messages to frames and back. Checks the format alone; the engine checks what a frame says. */
#ifndef PROTO_FRAMES_H
#define PROTO_FRAMES_H

#include "core/answer.h"

enum {
    FRAME_HEADER_BYTES = 64,
    FRAME_PREAMBLE_MAX_BYTES = FRAME_HEADER_BYTES + sizeof(frame_extension)
};

/* Starts as all zeros, and goes on from one message to the next. Allocates and copies nothing. */
typedef struct {
    const uint8_t *next;
    size_t bytes_left;
    bool more_parts;
    bool message_open;      /* a part of this message has been fed, and its end not yet reached */
    bool message_empty;     /* it has had no bytes so far */
    bool message_lost;      /* an error ended it, so its other parts are skipped */
    bool samples_due;       /* the last part ended with the header of `frame` */
    uint32_t extension_due; /* the bytes of its extension, if that is yet to come too */
    doa_frame frame;
} frame_reader;

/* Hands over the next part of a message, once `frame_reader_next` has returned false. */
void frame_reader_feed(frame_reader *self, const void *part, size_t bytes, bool more_parts);
/* Sets `frame`, `has_header` and `error` for the next frame, or returns false when the part is
 * used up. Samples always lie in the part that was fed last. A frame with an error has none.
 * A pose comes as a frame of the kind FRAME_POSE. */
bool frame_reader_next(frame_reader *self, doa_answer *answer);

/* Of the header and its extension, which the samples follow. */
static inline size_t frame_preamble_bytes(const doa_frame *frame) {
    return frame->has_extension ? FRAME_PREAMBLE_MAX_BYTES : FRAME_HEADER_BYTES;
}

/* Writes the header and its extension, and returns frame_preamble_bytes(). */
size_t frame_write_header(const doa_frame *frame, uint8_t *out);

#endif
