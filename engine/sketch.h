/* What a spectrum is made from, copied out of a worker so that its answers need not wait. */
#ifndef ENGINE_SKETCH_H
#define ENGINE_SKETCH_H

#include "core/answer.h"
#include "dsp/cpu/spectrum.h"

static inline size_t aliases_of(const doa_source *sources, uint32_t count) {
    return count > 0 ? sources[count - 1].first_alias + sources[count - 1].alias_count : 0;
}

/* Starts as zeros. */
typedef struct {
    work_buffer frames, subspaces;
    int bins;
    int64_t began_ns, copying_ns;
    doa_answer answer; /* with no samples */
    doa_source sources[MAX_SOURCES];
    doa_direction aliases[MAX_ALIASES];
} sketch;

/* False when out of memory. */
bool sketch_copy_view(sketch *self, const array_model *model, const backend_view *view, int bins);
void sketch_copy_answer(sketch *self, const doa_answer *answer);
backend_view sketch_view(const sketch *self);
/* Takes NULL. */
void sketch_destroy(sketch *self);

#endif
