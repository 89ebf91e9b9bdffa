/* A caller's frames, as those that the engine and the protocol take. */
#ifndef LIB_FRAMES_H
#define LIB_FRAMES_H

#include "core/error.h"
#include "core/frame.h"
#include "include/doad.h"

typedef struct {
    const doad_frames *given;
    const char *samples; /* of the first frame, in host memory or a copy there */
    doa_frame shape;     /* what they all share */
    int64_t strides[3];  /* in bytes: frame, channel, snapshot */
    bool packed;         /* each frame lies in one piece, in the layout that `shape` states */
} frame_list;

/* Checks what a header's reader would, but not that there are samples. */
bool frames_open(frame_list *self, const doad_frames *given, doa_error *error);
bool frames_have_samples(const frame_list *self, doa_error *error);
void frame_label(doa_frame *frame, const doad_labels *labels);
doa_frame frames_at(const frame_list *self, size_t index);
/* Copies a frame's samples into one piece, in the layout that `shape` states. */
void frames_copy(const frame_list *self, size_t index, void *to);
/* The bytes that these frames span, as offsets from the first frame's first sample. */
void frames_span(const frame_list *self, size_t first, size_t count, int64_t *from, int64_t *to);

#endif
