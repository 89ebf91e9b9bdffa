#include "engine/sketch.h"

#include "dsp/subspace/record.h"

static bool copy_into(work_buffer *buffer, const void *from, size_t bytes) {
    if (!work_reserve(buffer, bytes)) {
        return false;
    }
    memcpy(buffer->data, from, bytes);
    return true;
}

bool sketch_copy_view(sketch *self, const array_model *model, const backend_view *view, int bins) {
    self->bins = bins;
    return copy_into(&self->frames, view->frames, sizeof *view->frames * bins) &&
           copy_into(&self->subspaces, view->subspaces, subspace_bytes(model) * bins);
}

backend_view sketch_view(const sketch *self) {
    return (backend_view){.frames = self->frames.data, .subspaces = self->subspaces.data};
}

void sketch_destroy(sketch *self) {
    if (self != NULL) {
        free(self->frames.data);
        free(self->subspaces.data);
    }
    free(self);
}
