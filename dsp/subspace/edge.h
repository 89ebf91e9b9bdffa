/* Which eigenvalues are beyond the reach of white noise. Its largest follows the Tracy-Widom law
 * (Johnstone 2001, theorem 1.3), and the test is that of Kritchman and Nadler (2009). */
#ifndef DSP_SUBSPACE_EDGE_H
#define DSP_SUBSPACE_EDGE_H

#include "dsp/subspace/record.h"
#include "dsp/team.h"

/* Noise exceeds `centre + TRACY_WIDOM_998 * width` in under 1 frame of 500. */
#define TRACY_WIDOM_998 1.0F
/* However long the frame, real noise is never quite white across the channels. */
#define LEAST_EXCESS 0.25F
/* Below this share of the trace, an eigenvalue may be float's rounding. */
#define ROUNDING_SHARE 2e-6F
/* With fewer snapshots, the eigenvalues say too little of the noise. The fit then gets every
 * eigenvector, and takes the noise from what it leaves. */
enum { FEW_SNAPSHOTS = 8 };

/* How many leading eigenvalues the solver is to give. */
TEAM int subspace_wanted(const subspace *self, const array_model *model) {
    return min_int(model->capacity, self->live - 1);
}

/* The sum of the eigenvalues after the first `count`, but not under float's own rounding.
 * Whitening leaves dips where its model overstates the noise, and those do not count either. */
TEAM float subspace_tail(const subspace *self, int count) {
    float tail = self->rest;
    FOR_ROLLED (back, self->known - count) {
        tail += self->values[self->known - 1 - back];
    }
    return at_least(tail, 1e-7F + self->least_noise * (float)(self->live - count));
}

/* The noise eigenvalue from the `tail` behind `count` signals, which have taken some of it along.
 */
TEAM float noise_in_tail(const array_model *model, int live, int count, float tail,
                         float snapshots) {
    float looks = snapshots * model->looks;
    if (looks < (float)count + 0.5F) {
        return NAN;
    }
    return tail * looks / ((float)(live - count) * (looks - (float)count));
}

TEAM float noise_under(const subspace *self, const array_model *model, int count, float snapshots) {
    return noise_in_tail(model, self->live, count + self->surplus, subspace_tail(self, count),
                         snapshots);
}

/* The most that noise makes of the `k`th eigenvalue, from 1, as a multiple of its level. It is
 * widened for the error in that level, by the normal quantile and a term for few snapshots. */
TEAM float noise_edge(const array_model *model, int live, int k, float snapshots) {
    float all_looks = snapshots * model->looks;
    float root_looks = sqrtf((all_looks - (float)(k - 1)) / model->overlap);
    float root_channels = sqrtf((float)(live - k + 1));
    float centre = square(root_looks + root_channels);
    float width = (root_looks + root_channels) * cbrtf(1 / root_looks + 1 / root_channels);
    float freedom = (float)(live - k) * (all_looks - (float)k) / model->overlap;
    float doubt = expf(1.7F / sqrtf(freedom) + 4 / freedom);
    return (centre + TRACY_WIDOM_998 * width) * doubt * model->overlap / all_looks;
}

/* Whether the `k`th eigenvalue, from 1, is a signal's. `tail` is the sum of those after it. */
TEAM bool clears_noise_edge(const array_model *model, int live, int k, float value, float tail,
                            float snapshots) {
    float ratio = value / noise_in_tail(model, live, k, tail + ROUNDING_SHARE / 2, snapshots);
    return ratio > 1 + LEAST_EXCESS && value >= ROUNDING_SHARE &&
           ratio > noise_edge(model, live, k, snapshots);
}

/* How many of the first `most` eigenvalues are signals'. It counts down, since many equal sources
 * hide each other from a test that starts at the top. */
TEAM int count_detected(const subspace *self, const array_model *model, int most, float snapshots) {
    int count = 0;
    FOR_EACH (back, most) {
        int k = most - back;
        bool clears = count == 0 && clears_noise_edge(model, self->live, k, self->values[k - 1],
                                                      subspace_tail(self, k), snapshots);
        count = clears ? k : count;
    }
    return self->surplus > 0 ? most : (int)team_max((float)count);
}

/* Noise of a smooth but unknown shape, as coupling makes it, lifts a large share of the eigenvalues
 * into a staircase with no gap. Steps and foot are given as ratios, the foot over the noise edge.
 */
#define STAIRCASE_SHARE 0.33F
#define HIGHEST_STEP 1.7F
#define HIGHEST_FOOT 2.5F
enum { FEWEST_STEPS = 4 };

/* How many of the detected eigenvalues stand above such a staircase; all where there is none. */
TEAM int count_above_staircase(const subspace *self, const array_model *model) {
    int top = self->detected - 1;
    if (self->detected < FEWEST_STEPS || self->surplus > 0 ||
        self->values[top] >
            HIGHEST_FOOT * self->noise * noise_edge(model, self->live, top + 1, self->snapshots)) {
        return self->detected;
    }
    while (top > 0 && self->values[top - 1] < HIGHEST_STEP * self->values[top]) {
        top--;
    }
    int steps = self->detected - top;
    return steps >= FEWEST_STEPS && (float)steps >= STAIRCASE_SHARE * (float)self->live
               ? top
               : self->detected;
}

/* The most eigenvalues that the frame's snapshots can make, of those that are known. */
TEAM int frame_rank(const subspace *self, const array_model *model, float snapshots) {
    return min_int(self->known, (int)at_most(ceilf(snapshots * model->looks), MAX_SOURCES));
}

/* The size of MUSIC's signal subspace. A short frame has one even where no eigenvalue stands out.
 */
TEAM int signal_rank(const subspace *self, const array_model *model, int detected,
                     float snapshots) {
    int least = max_int(max_int(model->fixed_count, model->min_sources), snapshots < FEW_SNAPSHOTS);
    return max_int(detected, min_int(least, frame_rank(self, model, snapshots)));
}

/* Up to this many times the noise, an eigenvector holds only a part of its source. Where the noise
 * is not quite white, the rest lies in the eigenvectors that follow. */
#define FAINT_EIGENVALUE 3.0F

/* How many eigenvalues stand out of the noise at all, if even the largest is faint. Otherwise 0. */
TEAM int count_faint(const subspace *self, const array_model *model, int rank, float snapshots) {
    float noise = noise_under(self, model, rank, snapshots);
    int count = 0;
    while (rank > 0 && count < self->known && self->values[0] < FAINT_EIGENVALUE * noise &&
           self->values[count] > noise * noise_edge(model, self->live, count + 1, snapshots)) {
        count++;
    }
    return count;
}

/* How many eigenvectors the later stages read. */
TEAM int vectors_needed(const subspace *self, const array_model *model, int detected,
                        float snapshots) {
    int rank = signal_rank(self, model, detected, snapshots);
    if (model->looks > 1) {
        return rank;
    }
    if (model_is_bin(model)) {
        return min_int(rank + model->spare_vectors, frame_rank(self, model, snapshots));
    }
    return max_int(rank, snapshots < FEW_SNAPSHOTS ? frame_rank(self, model, snapshots)
                                                   : count_faint(self, model, rank, snapshots));
}

#endif
