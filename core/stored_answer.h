/* An answer together with the lists that it points to. */
#ifndef CORE_STORED_ANSWER_H
#define CORE_STORED_ANSWER_H

#include "core/answer.h"
#include "core/arena.h"

typedef struct {
    doa_answer answer;
    doa_source sources[MAX_SOURCES];
    doa_direction aliases[MAX_ALIASES];
    doa_bearing source_bearings[MAX_SOURCES];
    doa_bearing alias_bearings[MAX_ALIASES];
    uint64_t source_tracks[MAX_SOURCES];
    doa_track tracks[MAX_TRACKS];
    doa_sighting track_aliases[MAX_TRACK_ALIASES];
} stored_answer;

/* Copies an answer that has a result, without its samples and its spectrum. */
void answer_store(stored_answer *self, const doa_answer *answer);
/* Copies a result's lists into `room`, and points it there. Returns false when out of memory. */
bool result_move_lists(doa_result *result, arena *room);

#endif
