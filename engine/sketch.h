/* What a spectrum is made from, copied out of a worker so that its answers need not wait. */
#ifndef ENGINE_SKETCH_H
#define ENGINE_SKETCH_H

#include "core/stored_answer.h"
#include "dsp/cpu/spectrum.h"

/* Starts as zeros. */
typedef struct {
    work_buffer frames, subspaces;
    int bins;
    int64_t began_ns, copying_ns;
    stored_answer stored;
} sketch;

/* False when out of memory. */
bool sketch_copy_view(sketch *self, const array_model *model, const backend_view *view, int bins);
backend_view sketch_view(const sketch *self);
/* Takes NULL. */
void sketch_destroy(sketch *self);

#endif
