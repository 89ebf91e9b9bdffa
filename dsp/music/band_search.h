/* The search for a band's peaks, among the bins that have a dimension left to explain. */
#ifndef DSP_MUSIC_BAND_SEARCH_H
#define DSP_MUSIC_BAND_SEARCH_H

#include "dsp/music/band_null.h"
#include "dsp/music/cells.h"
#include "dsp/music/peaks.h"

/* Its value is 1 where no bin speaks for the start. */
TEAM refined_null band_refine(const band_spectrum *band, vec3 start) {
    const scan_region *scan = &band->top.model->scan;
    descent walk = descent_from(&band->top, start);
    walk.settled /= 10; /* the weights move with each step, so it closes in more slowly */
    null_shape found;
    do {
        found = band_shape_at(band, walk.trial, &walk.trial_along);
    } while (found.value < 1 && descent_step(&walk, scan, &found));
    refined_null bottom = descent_end(&walk, scan);
    bottom.value = walk.shape.cost < INFINITY ? bottom.value : 1;
    return bottom;
}

/* The crew sums each cell's votes, negated so that the best cells are minima, and lists those. */
TEAM scanned_grid band_vote(const band_spectrum *band) {
    enum { CELLS_AT_ONCE = TEAM_THREADS > 1 ? TEAM_THREADS : 1024 };
    const band_input *in = &band->in;
    const search_grid *grid = &in->batch->frames->grid;
    int cells = grid_cells(grid);
    FOR_TEAMS (group, (cells - 1) / CELLS_AT_ONCE + 1) {
        int first = group * CELLS_AT_ONCE;
        int count = min_int(CELLS_AT_ONCE, cells - first);
        float votes[CELLS_AT_ONCE / TEAM_THREADS] = ZEROED;
        for (int bin = 0; bin < band->bins; bin++) {
            FOR_EACH (i, bin_speaks(band, bin) ? count : 0) {
                votes[TEAM_THREADS > 1 ? 0 : i] -=
                    bin_vote(in->spectra[(size_t)bin * cells + first + i]);
            }
        }
        FOR_EACH (i, count) {
            in->votes[first + i] = votes[TEAM_THREADS > 1 ? 0 : i];
        }
    }
    return list_grid_minima(grid, in->votes, true, in->minima, (int *)band->exchange);
}

/* Adds peaks from the one with the most votes, each followed by its close neighbours. */
TEAM void band_search(const band_spectrum *band, peak_list *list) {
    scanned_grid scanned = band_vote(band);
    grid_minimum minimum = before_grid_minima();
    FOR_ROLLED (tries, MAX_ALIASES) {
        if (list->count == most_peaks(band->top.model)) {
            return;
        }
        vec3 start;
        if (list->side_count > 0) {
            start = list->sides[--list->side_count];
        } else {
            minimum = next_grid_minimum(&scanned, minimum);
            if (!(minimum.value < -0.1F)) {
                return;
            }
            start = minimum_direction(scanned.grid, scanned.spectrum, minimum.cell);
        }
        refined_null bottom = band_refine(band, start);
        if (bottom.value < WIDEST_BIN_NULL) {
            peaks_offer(list, bottom);
        }
    }
}

#endif
