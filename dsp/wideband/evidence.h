/* The bins' evidence for one more source, and the runs of bins over which it adds up. */
#ifndef DSP_WIDEBAND_EVIDENCE_H
#define DSP_WIDEBAND_EVIDENCE_H

#include "dsp/wideband/state.h"

/* Bounds a frame's time: so many peaks may come to nothing. */
enum { MOST_REJECTIONS = 16 };

typedef struct {
    const float *evidence;
    float *running, *best; /* for each cell: the sum of the run so far, and of the best run */
    vec3 rejected[MOST_REJECTIONS];
    int rejections;
    float threshold;
} evidence_search;

typedef struct {
    int first, end;
    float sum;
} bin_run;

static inline vec3 direction_at(const band_state *self, int cell) {
    return first_direction(cell_directions(&self->request.grid, lanes_of((float)cell), 1));
}

/* The next run of a cell's bins from `from` on, up to where its sum is highest. */
static inline bin_run next_run(const band_state *self, const evidence_search *search, int cell,
                               int from) {
    bin_run run = {from, from + 1, 0};
    float sum = 0;
    for (int bin = from; bin < self->request.bins && (bin == from || sum > 0); bin++) {
        sum += search->evidence[(size_t)bin * self->request.stride + cell];
        run = sum > run.sum ? (bin_run){from, bin + 1, sum} : run;
    }
    return run;
}

static inline bin_run best_run(const band_state *self, const evidence_search *search, int cell) {
    bin_run best = {0, self->request.bins, 0};
    for (bin_run run = {0}; run.end < self->request.bins;) {
        run = next_run(self, search, cell, run.end);
        best = run.sum > best.sum ? run : best;
    }
    return best;
}

/* Whether a cell's best run is more than ambient noise, or a strong source's smear, would give. */
bool evidence_is_a_source(const band_state *self, const evidence_search *search, int cell);

#endif
