/* From a frame's subspace and MUSIC's peaks to its answer. docs/accuracy.md explains the method. */
#ifndef DSP_FIT_FIT_H
#define DSP_FIT_FIT_H

#include "dsp/fit/quick.h"
#include "dsp/fit/search.h"

/* A source that only fills up the count keeps this share of its steering vector to itself, so that
 * it takes little from the others. */
#define FILLER_SHARE 0.5F

/* Adds the residual's highest peaks in the scan, for as many sources as the user wants at least. */
CREW void fill_up_count(fit_state *self) {
    const array_model *model = self->model;
    int most = min_int(most_modelled(model, model->capacity), self->in.signal->live - 1);
    while (self->current->count < most && has_too_few(self)) {
        vec3 u;
        scan_residuals(self, self->frame->grid, FILLER_SHARE);
        if (take_highest_lobe(self, slots_for(&self->frame->grid), NULL, &u) < 0) {
            scan_residuals(self, self->frame->grid, 0);
            take_highest_lobe(self, slots_for(&self->frame->grid), NULL, &u);
        }
        model_end_with(self->current, self->current->count, u);
        fit_evaluate(self);
        fit_measure(self);
    }
}

/* Moves each measured source to the alias that is reported, and lists the others. */
TEAM void settle_aliases(fit_state *self) {
    scanned_grid lobes = measure_peaks(self) < DEEP_NULL ? music_peaks(self) : scan_model(self);
    bool has_lobes = has_other_lobes(self, &lobes, DEEP_NULL, 0);
    if (!has_lobes && !has_mirror_images(self) && lobes.spectrum == self->in.spectrum) {
        return;
    }
    const int *ends = self->room.alias_ends;
    list_aliases(self, has_lobes ? &lobes : NULL, self->room.alias_ends);
    fit_evaluate(self);
    fit_measure(self);
    measure_peaks(self);
    FOR_CREW (source, self->current->count) {
        self->sources[source].first_alias = 1 + (source > 0 ? ends[source - 1] : 0);
        self->sources[source].alias_end = ends[source];
    }
}

/* Goes on from MUSIC's peaks where they are no complete model, and leaves the chosen one in
 * `current`, refined. */
TEAM void choose_model(fit_state *self) {
    const subspace *signal = self->in.signal;
    /* As many faint sources would have made a complete model. */
    int above = count_above_staircase(signal, self->model);
    if (above < signal->detected && self->target.knows_noise && self->model->fixed_count == 0) {
        self->target.rank = max_int(above, self->model->min_sources > 0);
    }
    if (self->projected.rank != self->target.rank) {
        model_keep_first(self->current, self->target.rank);
        fit_refine(self);
    }
    if (self->target.rank > 0) {
        search_models(self);
    }
    self->target.is_faint = self->target.knows_noise && signal->vectors > signal->count;
    self->target.rank = self->target.is_faint ? signal->vectors : self->target.rank;
    fit_refine(self);
}

/* The whole crew calls it after fit_begin(), with a workspace. Its leader gets the summary. */
TEAM frame_summary fit_frame(fit_state *self, batch_findings out) {
    if (!fit_quickly(self)) {
        if (self->projected.rank != self->target.rank || !model_is_complete(self, self->current)) {
            choose_model(self);
        }
        fit_measure(self);
        fill_up_count(self);
        if (self->current->count > 0) {
            settle_aliases(self);
        }
    }
    return fit_report(self, out);
}

#endif
