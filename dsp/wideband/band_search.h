/* The search for a band's peaks, among the bins that have a dimension left to explain. */
#ifndef DSP_WIDEBAND_BAND_SEARCH_H
#define DSP_WIDEBAND_BAND_SEARCH_H

#include "dsp/music/cells.h"
#include "dsp/wideband/band_null.h"
#include "dsp/wideband/peaks.h"

/* Its value is 1 where no bin speaks for the start. */
TEAM refined_null band_descend(const band_spectrum *band, vec3 start, band_voters *voters) {
    const scan_region *scan = &band->top.model->scan;
    descent walk = descent_from(&band->top, start);
    walk.settled /= 10; /* the weights move with each step, so it closes in more slowly */
    null_shape found;
    do {
        found = band_shape_at(band, walk.trial, &walk.trial_along, voters);
    } while (found.value < 1 && descent_step(&walk, scan, &found));
    refined_null bottom = descent_end(&walk, scan);
    bottom.value = walk.shape.cost < INFINITY ? bottom.value : 1;
    return bottom;
}

/* Two sources in different bins make one peak between them, which fits far worse than each bin's
 * own null. Narrower votes then tip it to one side. Leaves the band with the width that suits the
 * peak. */
TEAM refined_null band_refine(band_spectrum *band, vec3 start, band_voters *voters) {
    float blur = square(TWO_PI * band->in.batch->band.aperture_per_bin) / 4;
    refined_null bottom = {start, 1, {0, 0, 0}};
    band->width = WIDEST_BIN_NULL;
    FOR_ROLLED (pass, 8) {
        refined_null found = band_descend(band, bottom.direction, voters);
        if (found.value >= 1) {
            break;
        }
        bottom = found;
        float suited = at_most(40 * voters->depth + 0.01F + blur, WIDEST_BIN_NULL);
        bool settled = 4 * bottom.value < suited || band->width <= suited;
        band->width =
            settled ? suited : at_least(at_most(2.5F * bottom.value, 0.7F * band->width), suited);
        if (settled) {
            break;
        }
    }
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
                    bin_vote(in->spectra[(size_t)bin * cells + first + i], WIDEST_BIN_NULL);
            }
        }
        FOR_EACH (i, count) {
            in->votes[first + i] = votes[TEAM_THREADS > 1 ? 0 : i];
        }
    }
    return list_grid_minima(grid, in->votes, true, in->minima, (int *)band->exchange);
}

/* Adds peaks from the one with the most votes, each followed by its close neighbours. */
TEAM void band_search(const band_spectrum *band, peak_list *list, float *widths) {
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
        band_spectrum narrowed = *band;
        band_voters voters;
        refined_null bottom = band_refine(&narrowed, start, &voters);
        if (bottom.value < WIDEST_BIN_NULL && voters.aperture > 0) {
            if (team_leads()) {
                widths[list->count] = narrowed.width;
            }
            /* A tone has grating lobes that a wide band has not, so its own bins decide. */
            list->apertures[0] = voters.aperture + voters.aperture_spread;
            list->apertures[1] =
                at_least(voters.aperture - 0.8F * voters.aperture_spread, 0.3F * voters.aperture);
            peaks_offer(list, bottom);

            team_sync();
        }
    }
}

#endif
