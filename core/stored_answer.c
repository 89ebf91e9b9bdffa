#include "core/stored_answer.h"

#include <string.h>

#define KEEP(list, count)                                                                          \
    (result->list =                                                                                \
         result->list ? memcpy(self->list, result->list, sizeof *self->list * (count)) : NULL)

void answer_store(stored_answer *self, const doa_answer *answer) {
    self->answer = *answer;
    self->answer.frame.samples = self->answer.owner = NULL;
    doa_result *result = &self->answer.result;
    size_t aliases = aliases_of(result->sources, result->source_count);
    result->spectrum = NULL;
    KEEP(sources, result->source_count);
    KEEP(aliases, aliases);
    KEEP(source_bearings, result->source_count);
    KEEP(alias_bearings, aliases);
    KEEP(source_tracks, result->source_count);
    KEEP(tracks, result->track_count);
    KEEP(track_aliases, track_aliases_of(result->tracks, result->track_count));
}
