/* Places an array's results in the world and in time: mirror images, bearings and tracks. */
#ifndef ENGINE_SITUATE_H
#define ENGINE_SITUATE_H

#include "core/stored_answer.h"
#include "dsp/array/plan.h"
#include "dsp/track/attitude.h"
#include "dsp/track/tracker.h"

/* What an array needs for that. */
typedef struct {
    attitude stance;
    double mirror_axis_deg; /* the azimuth along a mirror that the scan leaves out; NaN for none */
    tracker *tracks;        /* NULL without tracking */
} situation;

/* Returns false when out of memory. It can be released either way. */
bool situation_fill(situation *self, const array_plan *plan, _Atomic uint64_t *last_track_id);
void situation_inherit(situation *self, const situation *previous);
void situation_release(situation *self);

static inline bool situation_applies(const situation *self, const doa_frame *frame) {
    return frame->has_extension || self->tracks != NULL;
}

/* Takes an array's results in order. The lists that it makes end up in `room`, by way of `scratch`.
 * Returns false when out of memory. */
bool situate(situation *self, doa_answer *answer, stored_answer *scratch, arena *room);

#endif
