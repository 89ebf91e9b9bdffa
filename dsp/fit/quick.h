/* The way of most frames: MUSIC's peaks, refined together, leave nothing but noise. */
#ifndef DSP_FIT_QUICK_H
#define DSP_FIT_QUICK_H

#include "dsp/fit/aliases.h"
#include "dsp/fit/count.h"
#include "dsp/fit/images.h"

/* An eigenvalue that has just cleared the noise edge is no reason for a search: 1 frame in 500 has
 * one by chance, and it would hold up a whole batch. Under 1 in 100,000 reaches this height. */
#define MARGINAL_HEIGHT 1.3F

/* Leaves MUSIC's peaks in `current`, refined, and returns whether they are a complete model. */
TEAM bool refine_music_peaks(fit_state *self) {
    int rank = self->target.rank;
    self->minimum_count =
        list_grid_minima(&self->frame->grid, self->in.spectrum, self->in.music->count > 0,
                         self->in.minima, self->counter)
            .count;
    ROLLED
    for (int dropped = 0;; dropped++) {
        self->target.rank = rank - dropped;
        start_from_music(
            self, dropped > 0 ? rank - 1 : min_int(self->in.music->count, most_identifiable(self)));
        fit_refine(self);
        if (model_is_complete(self, self->current)) {
            return true;
        }
        if (dropped > 0 || !self->target.knows_noise ||
            rank <= max_int(self->model->fixed_count, self->model->min_sources) ||
            !(height_over_chance(self, rank - 1) < MARGINAL_HEIGHT)) {
            self->target.rank = rank;
            return false;
        }
    }
}

/* Whether a source lies behind the array, or may have its mirror image in the scan. */
TEAM bool has_mirror_images(const fit_state *self) {
    bool mirrored = self->model->scan.crosses_mirror;
    FOR_ROLLED (source, self->current->count) {
        mirrored |= vec3_dot(self->current->directions[source], self->model->scan.mirror) < 0;
    }
    return mirrored;
}

TEAM bool has_too_few(const fit_state *self) {
    int count = self->current->count;
    return count < self->model->fixed_count ||
           count_shown(self->sources, count) < self->model->min_sources;
}

/* Returns whether the frame is settled, and its sources measured. It needs no workspace. */
TEAM bool fit_quickly(fit_state *self) {
    if (self->target.rank == 0) {
        return true;
    }
    if (!refine_music_peaks(self) || has_mirror_images(self)) {
        return false;
    }
    fit_measure(self);
    scanned_grid peaks = music_peaks(self);
    float null = measure_peaks(self);
    return null < DEEP_NULL && !has_other_lobes(self, &peaks, null, self->current->count) &&
           !has_too_few(self);
}

/* Writes the measured sources. The crew's leader gets the summary. */
TEAM frame_summary fit_report(fit_state *self, batch_findings out) {
    const subspace *signal = self->in.signal;
    int count = self->current->count;
    bool may_hide = count_shown(self->sources, count) > self->model->min_sources;
    crew_sync();
    if (may_hide && crew_team() == 0) {
        hide_images(self);
    }
    float noise = signal->live > 0 ? fitted_noise(self) : NAN;
    FOR_CREW (source, count) {
        self->sources[source].reported.snr_db =
            decibels(self->sources[source].power / (noise * (float)signal->live));
    }
    crew_sync();
    FOR_CREW (source, count) {
        write_source(&self->model->scan, self->sources, count, source, self->room.aliases,
                     self->model->max_sources, out);
    }
    frame_summary summary = {
        decibels(channel_power(self->model, signal, noise)) + self->frame->unit_db,
        (uint32_t)min_int(count_shown(self->sources, count), self->model->max_sources)};
    return summary;
}

#endif
