/* Which of the counted eigenvalues are proven to be sources. In a frame that changes only a few
 * times, noise has a few large eigenvalues just as carriers do, and so have an array's errors and
 * uneven floors. Such an eigenvalue counts only if a direction fits it beyond chance. */
#ifndef DSP_MUSIC_PROOF_H
#define DSP_MUSIC_PROOF_H

#include "dsp/music/chance.h"
#include "dsp/music/coherence.h"
#include "dsp/music/spurs.h"
#include "dsp/subspace/count.h"

/* Noise that changes even twice in a frame has more vectors than this above a fast floor. */
enum { MOST_SLOW_SOURCES = 3 };

/* The most candidates that fit any leading vectors beyond chance, and which vectors do. */
typedef struct {
    int sources;
    int fewest_vectors, most_vectors;
} proven_fit;

TEAM proven_fit count_by_fit(const source_list *self, const search_grid *grid) {
    proven_fit best = {0, 0, 0};
    for (int vectors = self->list.spectrum.signal->count; vectors >= max_int(best.sources, 1);
         vectors--) {
        int sources = sources_by_fit(self, grid, vectors);
        best.most_vectors = sources > best.sources ? vectors : best.most_vectors;
        best.fewest_vectors = sources >= max_int(best.sources, 1) ? vectors : best.fewest_vectors;
        best.sources = max_int(sources, best.sources);
    }
    return best;
}

/* As loosely as on an array with errors of 2 dB and 25 degrees. */
TEAM bool first_vector_fits(const source_list *self) {
    float best = 0;
    FOR_EACH (rank, self->count) {
        best = at_least(share_along(self, rank, 0), best);
    }
    return team_max(best) > 0.7F;
}

/* Whether the count has heard the remaining noise change far more often than the whole frame does.
 * Slow noise would reach every direction, so what is slow there comes from a few. */
TEAM bool rest_is_fast(const subspace *signal, const staged_frame *frame, float changes) {
    bool is_white = signal->snapshots == frame->snapshots;
    return frame->samples >= SHORTEST_STRETCH &&
           subspace_tail(signal, signal->count) > ROUNDING_SHARE &&
           signal->snapshots >= at_least((is_white ? 6.0F : 24.0F) * changes, 24);
}

/* Whether so many vectors may be slow noise that the count did not hear. */
TEAM bool may_be_slow_noise(const subspace *signal, const array_model *model, int vectors) {
    /* Two elements fit any vector, and smoothing multiplies the looks at the noise. */
    if (signal->live == 2 || model_smooths(model)) {
        return false;
    }
    /* Folding doubles the noise's vectors, but not those of carriers. */
    return vectors >=
           (model->forward_backward ? min_int(2 * MOST_SLOW_SOURCES, signal->live - 1) : 1);
}

/* How many of the first `most` eigenvalues noise would not reach with the frame's `changes`, which
 * it also gives. */
TEAM int count_by_changes(const source_list *self, const subspace_input *in, int most,
                          float *changes) {
    const null_spectrum *spectrum = &self->list.spectrum;
    const subspace *signal = spectrum->signal;
    const staged_frame *frame = in->frame;
    *changes = frame->snapshots;
    if (frame->samples < 2 || !may_be_slow_noise(signal, spectrum->model, most)) {
        return most;
    }
    float lasts = samples_per_change(spectrum, in);
    float samples = (float)frame->samples;
    if (most <= MOST_SLOW_SOURCES &&
        rest_is_fast(signal, frame, frame->snapshots / at_most(lasts, samples))) {
        return most;
    }
    *changes /= at_most(lasts * samples_per_loud_one(spectrum, in), samples);
    if (*changes >= signal->snapshots) {
        return most;
    }
    /* A frame that holds steady has at least a carrier. */
    return max_int(count_by_values(signal, spectrum->model, most, *changes),
                   isinf(lasts) && first_vector_fits(self));
}

/* Cuts the signal subspace down to what is proven, and returns how many sources that holds. */
TEAM int keep_proven(const source_list *self, const subspace_input *in, subspace *signal) {
    const array_model *model = self->list.spectrum.model;
    proven_fit fit = count_by_fit(self, &in->frame->grid);
    if (fit.sources == signal->count) {
        return fit.sources;
    }
    float changes;
    int above_spurs = count_above_spurs(self);
    /* Where nothing fits well, as with a broken channel, a poor fit does not tell a floor from a
     * source. On three elements no fit is ever proof. */
    int above_floors = fit.sources > 0 || signal->live == 3
                           ? count_above_floors(signal, model, in, above_spurs)
                           : above_spurs;
    int by_values = count_by_changes(self, in, above_floors, &changes);
    /* Where the fit needs more vectors, all stay: a source beyond the scan has no candidate. */
    int vectors = by_values >= fit.fewest_vectors ? by_values : fit.most_vectors;

    /* Spurs are no noise, but all else that is dropped is. Where slow noise is the most of it, its
     * changes are what limits the precision. */
    bool drops_noise = by_values < above_spurs && vectors < signal->count;
    bool is_slow = drops_noise && by_values < above_floors &&
                   subspace_tail(signal, vectors) > 2 * subspace_tail(signal, signal->count);
    float snapshots = is_slow ? snapshots_for_count(signal, vectors, changes) : signal->snapshots;
    float noise = drops_noise ? noise_under(signal, model, vectors, snapshots) : signal->noise;
    subspace_set_count(signal, vectors, noise, snapshots);
    return max_int(by_values, fit.sources);
}

#endif
