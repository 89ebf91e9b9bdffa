/* Refines the grid's minima from the lowest, until none of the rest could be a source. The crew's
 * first team keeps the list and picks the starts, and each team refines one. */
#ifndef DSP_MUSIC_SEARCH_H
#define DSP_MUSIC_SEARCH_H

#include "dsp/music/cells.h"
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

/* Beside blunt nulls is the place to look while a source is missing. Where there are grating lobes,
 * each lobe of a close pair hides its own neighbour. */
TEAM bool wants_neighbours(const peak_list *self, float to_beat, bool deep_cell_left) {
    const subspace *signal = self->spectrum.signal;
    float chance = 1 - (float)signal->count / (float)signal->live;
    return self->side_count > 0 && signal->count > 1 &&
           (self->has_lobes || (!deep_cell_left && to_beat >= 0.005F * chance));
}

/* As many starts as there are peaks missing, and then one at a time. Returns how many. */
TEAM int pick_starts(peak_list *self, const scanned_grid *scanned, search_progress *progress,
                     refinement *list) {
    int wanted = max_int(self->spectrum.signal->count - self->count, 1);
    float to_beat = misfit_to_beat(self);
    float loss = scanned->grid->loss;
    int count = 0;
    ROLLED
    for (; count < wanted && progress->refinements_left > 0;
         count++, progress->refinements_left--) {
        grid_minimum next = next_grid_minimum(scanned, progress->last);
        bool promising = next.value - loss < to_beat;

        bool deep = promising && next.value < loss;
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
    }
    return count;
}

/* Afterwards every team knows the peaks and their count, and the first also their aliases' count.
 */
TEAM void peaks_search(peak_list *self, const scanned_grid *scanned, search_round *round,
                       refinement *list) {
    search_progress progress = {before_grid_minima(), MOST_REFINEMENTS};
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
