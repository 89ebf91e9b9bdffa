/* What follows the solver: the size of the signal subspace, and the level of the noise. This bounds
 * the rank. The fit counts the sources. */
#ifndef DSP_SUBSPACE_RANK_H
#define DSP_SUBSPACE_RANK_H

#include "dsp/subspace/ambient.h"
#include "dsp/subspace/harmonics.h"
#include "dsp/subspace/whiteness.h"

/* Noise in bursts lifts no eigenvalue further than this over its level. */
#define STRONGEST_BURST_EIGENVALUE 20.0F
/* However slow the noise seems, it is credited with this many snapshots more than there are
 * signals, so that it has a level. */
#define LEAST_SPARE_SNAPSHOTS 3.0F
/* Noise floors within 3 dB can lift an eigenvalue by this much of the lowest. */
#define WIDEST_FLOOR_SPREAD 1.0F

PORTABLE int finish_scratch_floats(const array_model *model) {
    return max_int(whiteness_scratch_floats(model), ambient_scratch_floats(model));
}

/* The gap between the strongest and the weakest live channel, as an eigenvalue. */
TEAM float spread_of_powers(const subspace *self, const array_model *model,
                            const subspace_input *in) {
    float most = 0;
    float least = INFINITY;
    FOR_EACH (i, model->size) {
        float power = diagonal_of(in->matrix, model->size, i);
        most = subspace_weights(self)[i] > 0 ? at_least(power, most) : most;
        least = subspace_weights(self)[i] > 0 ? at_most(power, least) : least;
    }
    least = -team_max(-least);
    return (team_max(most) - least) / (least * (float)self->live);
}

/* Uneven floors lift an eigenvalue by no more than they show in the channels' powers. Levelling
 * leaves of them only what the signals have hidden. */
TEAM int count_clear(const subspace *self, const array_model *model, const subspace_input *in,
                     int detected, float snapshots) {
    float noise = noise_under(self, model, detected, snapshots);
    float unlevelled = self->levelled ? at_least(1 - noise * (float)self->live, 0) : 1;
    float floors =
        at_most(unlevelled * spread_of_powers(self, model, in), WIDEST_FLOOR_SPREAD * noise);
    int clear = detected;
    while (clear > 0 && !(self->values[clear - 1] >
                          noise * noise_edge(model, self->live, clear, snapshots) + floors)) {
        clear--;
    }
    return clear;
}

/* A first count says where the noise is, and a second follows if that noise is not white. */
TEAM void subspace_set_rank(subspace *self, const array_model *model, const subspace_input *in,
                            float *scratch) {
    float snapshots = self->snapshots;
    int detected = count_detected(
        self, model,
        model->fixed_count > 0 ? min_int(model->fixed_count, self->vectors) : self->vectors,
        snapshots);
    /* With no noise above rounding, the noise subspace holds only a trace of the sources. */
    if (detected > 0 && subspace_tail(self, detected) > ROUNDING_SHARE) {
        bool faint = self->values[detected - 1] <
                     STRONGEST_BURST_EIGENVALUE * noise_under(self, model, detected, snapshots);
        float independent =
            snapshots / snapshots_per_independent(self, model, in, detected, faint, scratch);
        snapshots = clamp(independent, (float)(detected + self->surplus) + LEAST_SPARE_SNAPSHOTS,
                          snapshots);
        if (snapshots < self->snapshots) {
            detected = count_detected(self, model, detected, snapshots);
        }
    }
    int clean = rank_without_clipping(self, model, in, detected, scratch);
    float distortion = clean < detected ? self->values[clean] : 0;
    detected = clean;
    int clear = count_clear(self, model, in, detected, snapshots);
    int count = signal_rank(self, model, detected, self->snapshots);
    int vectors = min_int(vectors_needed(self, model, detected, self->snapshots), self->vectors);
    float noise = self->live > 0 ? noise_under(self, model, count, snapshots) : NAN;
    team_sync();
    if (team_leads()) {
        self->detected = detected;
        self->distortion = distortion;
        self->clear = clear;
        self->count = count;
        self->vectors = vectors;
        self->noise = noise;
        self->snapshots = snapshots;
    }
    team_sync();
}

/* Ends a solved subspace, or leaves it unsolved again. Returns true if that is because its noise
 * has been whitened. Otherwise the signals fill all its room, and only a library can say where
 * the noise begins. */
TEAM bool subspace_finish(subspace *self, const array_model *model, const subspace_input *in,
                          float *scratch) {
    subspace_set_rank(self, model, in, scratch);
    bool changed =
        !self->whitened && in->whitened != NULL &&
        (drop_noisy_channel(self, model, in) || ambient_whiten(self, model, in, scratch));
    bool is_full = self->detected == model->capacity && self->detected < self->live - 1 &&
                   model->fixed_count == 0 && !model_is_bin(model) && !self->overflows;
    team_sync();
    if ((changed || is_full) && team_leads()) {
        subspace_reset(self, in->frame->snapshots);
        self->overflows = !changed;
    }
    team_sync();
    return changed;
}

#endif
