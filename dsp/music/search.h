/* Refines the grid's minima from the lowest, until none of the rest could be a source. The crew's
 * first team keeps the list and picks the starts, and each team refines one. */
#ifndef DSP_MUSIC_SEARCH_H
#define DSP_MUSIC_SEARCH_H

#include "dsp/music/patch.h"
#include "dsp/music/peaks.h"

/* Bounds the time that a frame takes on an array with thousands of grating lobes. */
enum { MOST_REFINEMENTS = 4096 };

typedef struct {
    int cell; /* to start from; or -1, to start from the null's direction */
    refined_null null;
} refinement;

/* What the first team tells the others. */
typedef struct {
    int count, peak_count;
} search_round;

typedef struct {
    grid_minimum last;
    int refinements_left;
    patch_scratch *patch;
} search_progress;

/* The misfit to beat: that of the last peak for which the signal subspace has room. */
TEAM float misfit_to_beat(const peak_list *self) {
    int wanted = self->spectrum.signal->count;
    float misfit = self->count < wanted ? INFINITY : 0;
    FOR_EACH (i, self->count) {
        misfit = peak_rank(self, i) == wanted - 1 ? self->peaks[i].misfit : misfit;
    }
    return team_max(misfit);
}

TEAM bool source_missing(const peak_list *self, float to_beat) {
    const subspace *signal = self->spectrum.signal;
    return to_beat >= 0.005F * (1 - (float)signal->count / (float)signal->live);
}

/* Beside blunt nulls is the place to look while a source is missing. Where there are grating lobes,
 * each lobe of a close pair hides its own neighbour. */
TEAM bool wants_neighbours(const peak_list *self, float to_beat, bool deep_cell_left) {
    return self->side_count > 0 && self->spectrum.signal->count > 1 &&
           (self->has_lobes || (!deep_cell_left && source_missing(self, to_beat)));
}

/* The first peak that wants a patch while a source is missing, or -1. On an imperfect array no peak
 * fits well, so a source counts as missing only beside one that fits far better. */
TEAM int peak_to_patch(const peak_list *self, float to_beat) {
    const subspace *signal = self->spectrum.signal;
    float best = 1;
    float first = (float)self->count;
    FOR_EACH (i, signal->count > 2 ? self->count : 0) {
        best = at_most(self->peaks[i].misfit, best);
        first = self->peaks[i].wants_patch && self->peaks[i].misfit <= to_beat
                    ? at_most((float)i, first)
                    : first;
    }
    best = -team_max(-best);
    first = -team_max(-first);
    return first < (float)self->count && to_beat > 20 * best ? (int)first : -1;
}

/* Lists the patch's minima as places to look, where they are deep enough to matter. */
TEAM void look_closer(peak_list *self, const search_grid *coarse, patch_scratch *scratch, int index,
                      float to_beat) {
    vec3 centre = self->peaks[index].deepest.direction;
    search_grid patch = patch_around(&self->spectrum.model->scan, coarse, centre);
    scanned_grid scanned = patch_scan(&self->spectrum, &patch, scratch);
    float limit = at_most(to_beat, 0.05F) + coarse->loss / (PATCH_FINER * PATCH_FINER);
    grid_minimum next = next_grid_minimum(&scanned, before_grid_minima());
    for (; next.value < limit && self->side_count < 2 * self->spectrum.signal->count;
         self->side_count++) {
        vec3 start = minimum_direction(&patch, scanned.spectrum, next.cell);
        if (team_leads()) {
            self->sides[self->side_count] = start;
        }
        next = next_grid_minimum(&scanned, next);
    }
    FOR_EACH (i, self->count) {
        self->peaks[i].wants_patch &=
            phase_apart2(self, centre, self->peaks[i].deepest.direction) > square(0.5F);
    }
    team_sync();
}

/* As many starts as there are peaks missing, and then one at a time. Returns how many. */
TEAM int pick_starts(peak_list *self, const scanned_grid *scanned, search_progress *progress,
                     refinement *list) {
    int wanted = max_int(self->spectrum.signal->count - self->count, 1);
    float to_beat = misfit_to_beat(self);
    float loss = scanned->grid->loss;
    int count = 0;
    while (count < wanted && progress->refinements_left-- > 0) {
        grid_minimum next = next_grid_minimum(scanned, progress->last);
        bool promising = next.value - loss < to_beat;

        bool deep = promising && next.value < loss;
        int blunt = !deep && self->side_count == 0 && count == 0 && source_missing(self, to_beat)
                        ? peak_to_patch(self, to_beat)
                        : -1;
        if (blunt >= 0) {
            look_closer(self, scanned->grid, progress->patch, blunt, to_beat);
            continue;
        }
        refinement job = ZEROED;
        job.cell = -1;
        if (wants_neighbours(self, to_beat, deep)) {
            job.null.direction = self->sides[--self->side_count];
        } else if (promising && (deep || count == 0 || self->count > 0)) {
            progress->last = next;
            job.cell = next.cell;
        } else {
            break;
        }
        if (team_leads()) {
            list[count] = job;
        }
        count++;
    }
    return count;
}

/* Afterwards every team knows the peaks and their count, and the first also their aliases' count.
 */
TEAM void peaks_search(peak_list *self, const scanned_grid *scanned, search_round *round,
                       refinement *list, patch_scratch *patch) {
    search_progress progress = {before_grid_minima(), MOST_REFINEMENTS, patch};
    for (int count = 0;;) {
        if (crew_team() == 0) {
            FOR_ROLLED (i, count) {
                peaks_offer(self, list[i].null);
            }
            team_sync();
            search_round next = {pick_starts(self, scanned, &progress, list), self->count};
            if (team_leads()) {
                *round = next;
            }
        }
        crew_sync();
        count = round->count;
        self->count = round->peak_count;
        if (count == 0) {
            return;
        }
        FOR_TEAMS (i, count) {
            vec3 start = list[i].cell < 0
                             ? list[i].null.direction
                             : minimum_direction(scanned->grid, scanned->spectrum, list[i].cell);
            refined_null bottom = refine_null(&self->spectrum, start);
            team_sync();
            if (team_leads()) {
                list[i].null = bottom;
            }
        }
        crew_sync();
    }
}

#endif
