/* Results in, tracks out. docs/tracking.md explains the method. */
#ifndef DSP_TRACK_TRACKER_H
#define DSP_TRACK_TRACKER_H

#include "core/answer.h"
#include "dsp/array/settings.h"

#include <stdatomic.h>

typedef struct tracker tracker;

/* Room for one frame's tracks. */
typedef struct {
    uint64_t *source_tracks;     /* one for each source */
    doa_track *tracks;           /* MAX_TRACKS */
    doa_sighting *track_aliases; /* MAX_TRACK_ALIASES */
} track_room;

/* The settings are completed. They and the counter of ids, which several trackers may share,
 * outlive it. Returns NULL when out of memory. */
tracker *tracker_create(const array_settings *settings, _Atomic uint64_t *last_id);
/* Takes over the tracks of a tracker that scanned the same angles. */
void tracker_inherit(tracker *self, const tracker *previous);
/* Takes an array's results in order, and returns how many tracks it wrote. Allocates nothing. */
uint32_t tracker_execute(tracker *self, const doa_answer *answer, track_room room);
void tracker_destroy(tracker *self);

#endif
