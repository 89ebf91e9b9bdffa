#include "core/stored_answer.h"

#include <string.h>

/* Does KEEP(list, count) for each list of `result` that is there. */
#define FOR_LISTS(KEEP)                                                                            \
    size_t aliases = aliases_of(result->sources, result->source_count);                            \
    KEEP(sources, result->source_count);                                                           \
    KEEP(aliases, aliases);                                                                        \
    KEEP(source_bearings, result->source_count);                                                   \
    KEEP(alias_bearings, aliases);                                                                 \
    KEEP(source_tracks, result->source_count);                                                     \
    KEEP(track_aliases, track_aliases_of(result->tracks, result->track_count));                    \
    KEEP(tracks, result->track_count)

static const void *copy_to(void *room, const void *list, size_t bytes) {
    return list != NULL ? memcpy(room, list, bytes) : NULL;
}

void answer_store(stored_answer *self, const doa_answer *answer) {
    self->answer = *answer;
    self->answer.frame.samples = self->answer.owner = NULL;
    doa_result *result = &self->answer.result;
    result->spectrum = NULL;
#define STORE(list, count)                                                                         \
    result->list = copy_to(self->list, result->list, sizeof *self->list * (count))
    FOR_LISTS(STORE);
}

static const void *copy_into(arena *room, const void *list, size_t bytes, bool *copied) {
    const void *copy = list != NULL && *copied ? arena_copy(room, list, bytes) : list;
    *copied &= copy != NULL || list == NULL;
    return copy != NULL ? copy : list;
}

bool result_move_lists(doa_result *result, arena *room) {
    bool copied = true;
#define MOVE(list, count)                                                                          \
    result->list = copy_into(room, result->list, sizeof *result->list * (count), &copied)
    FOR_LISTS(MOVE);
    return copied;
}
