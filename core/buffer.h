/* Working memory that only grows, so that steady traffic allocates nothing. */
#ifndef CORE_BUFFER_H
#define CORE_BUFFER_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    void *data;
    size_t bytes;
} work_buffer;

enum { WORK_ALIGNMENT = 64 };

/* Leaves headroom, so that slowly growing demands do not each allocate. */
static inline size_t work_bytes_for(size_t needed, size_t had) {
    size_t bytes = needed > had + had / 2 ? needed : had + had / 2;
    return (bytes / WORK_ALIGNMENT + 1) * WORK_ALIGNMENT;
}

/* Keeps the contents. On failure the buffer is as it was. */
static inline bool work_reserve(work_buffer *self, size_t needed) {
    if (self->data != NULL && needed <= self->bytes) {
        return true;
    }
    size_t bytes = work_bytes_for(needed, self->bytes);
    void *data = aligned_alloc(WORK_ALIGNMENT, bytes);
    if (data == NULL) {
        return false;
    }
    if (self->data != NULL) {
        memcpy(data, self->data, self->bytes);
    }
    free(self->data);
    self->data = data;
    self->bytes = bytes;
    return true;
}

#endif
