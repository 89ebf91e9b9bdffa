/* From a frame's subspace and MUSIC's peaks to its answer. docs/accuracy.md explains the method. */
#ifndef DSP_FIT_FIT_H
#define DSP_FIT_FIT_H

#include "dsp/fit/aliases.h"
#include "dsp/fit/images.h"
#include "dsp/fit/search.h"

/* A source that only fills up the count keeps this share of its steering vector to itself, so that
 * it takes little from the others. */
#define FILLER_SHARE 0.5F

TEAM void fit_begin(fit_state *self, const array_model *planned, const fit_input *in,
                    void *workspace, int most_cells, size_t near_bytes) {
    if (crew_leads()) {
        const subspace *signal = in->signal;
        self->frame = *in->frame.frame;
        self->model = model_at(planned, self->frame.aperture);
        self->in = *in;
        self->near_bytes = near_bytes;
        carve_workspace(planned, most_cells, workspace, &self->room);
        self->array = manifold_of(&self->model, signal, self->frame.aperture);
        bool knows_noise = self->frame.snapshots >= FEW_SNAPSHOTS && signal->noise > 0;
        fit_target target = {subspace_vector(signal, planned, 0), signal->values,
                             knows_noise ? signal->count : signal->vectors, knows_noise, false};
        self->target = target;
        self->current.count = 0;
    }
    crew_sync();
}

TEAM int count_shown(const fit_state *self) {
    int shown = 0;
    FOR_ROLLED (source, self->current.count) {
        shown += self->sources[source].shown;
    }
    return shown;
}

/* Adds the residual's highest peaks in the scan, for as many sources as the user wants at least. */
CREW void fill_up_count(fit_state *self) {
    const array_model *model = &self->model;
    int most = min_int(most_modelled(model, model->capacity), self->in.signal->live - 1);
    while (self->current.count < most &&
           (self->current.count < model->fixed_count || count_shown(self) < model->min_sources)) {
        vec3 u;
        scan_residuals(self, self->frame.grid, FILLER_SHARE);
        if (take_highest_lobe(self, slots_for(&self->frame.grid), NULL, &u) < 0) {
            scan_residuals(self, self->frame.grid, 0);
            take_highest_lobe(self, slots_for(&self->frame.grid), NULL, &u);
        }
        model_end_with(&self->current, self->current.count, u);
        fit_evaluate(self);
        fit_measure(self);
    }
}

/* Sets each source's `peak_db`, and returns the highest of their nulls. */
TEAM float measure_peaks(fit_state *self) {
    array_model scanned = model_combined(&self->model);
    manifold array = manifold_of(&scanned, self->in.music, self->array.aperture);
    FOR_TEAMS (source, self->current.count) {
        float null = null_at(&array, self->in.music, self->current.directions[source],
                             vector_in(self, self->projected.slopes, source));
        if (team_leads()) {
            self->sources[source].reported.peak_db = -decibels(clamp(null, ROUNDING_RESIDUAL, 1));
            self->steps[source] = null;
        }
    }
    crew_sync();
    float highest = 0;
    FOR_ROLLED (source, self->current.count) {
        highest = at_least(self->steps[source], highest);
    }
    return highest;
}

/* Measures the chosen model's sources, each at the alias that is reported. Returns whether they
 * have lists of aliases. */
TEAM bool settle_sources(fit_state *self) {
    const scan_region *scan = &self->model.scan;
    fit_measure(self);
    scanned_grid lobes = measure_peaks(self) < DEEP_NULL ? music_peaks(self) : scan_model(self);
    bool has_lobes = has_other_lobes(self, &lobes);
    bool moves = has_lobes || scan->crosses_mirror || lobes.spectrum != self->in.spectrum;
    FOR_ROLLED (source, self->current.count) {
        moves |= vec3_dot(self->current.directions[source], scan->mirror) < 0;
    }
    if (moves) {
        list_aliases(self, has_lobes ? &lobes : NULL);
        fit_evaluate(self);
        fit_measure(self);
        measure_peaks(self);
    }
    return moves;
}

/* For the leader. Returns how many it wrote. */
TEAM uint32_t write_aliases(const fit_state *self, int source, doa_direction *aliases) {
    uint32_t count = 0;
    for (int i = source > 0 ? self->alias_ends[source - 1] + 1 : 1; i < self->alias_ends[source];
         i++) {
        placement place = region_place(&self->model.scan, self->room.aliases[i]);
        if (lies_in_scan(&place, &self->sources[source].reported)) {
            aliases[count++] = place.angles;
        }
    }
    return count;
}

/* For the leader. Writes the strongest sources that are shown, and returns how many. */
TEAM uint32_t write_sources_found(fit_state *self, int listed, float noise, batch_findings out) {
    uint32_t aliases = 0;
    FOR_ROLLED (written, self->model.max_sources) {
        int strongest = -1;
        FOR_ROLLED (source, self->current.count) {
            const measured_source *found = &self->sources[source];
            strongest =
                found->shown && (strongest < 0 || found->power > self->sources[strongest].power)
                    ? source
                    : strongest;
        }
        if (strongest < 0) {
            return written;
        }
        doa_source source = self->sources[strongest].reported;
        source.snr_db =
            decibels(self->sources[strongest].power / (noise * (float)self->in.signal->live));
        source.first_alias = aliases;
        source.alias_count =
            strongest < listed ? write_aliases(self, strongest, out.aliases + aliases) : 0;
        aliases += source.alias_count;
        out.sources[written] = source;
        self->sources[strongest].shown = false;
    }
    return self->model.max_sources;
}

/* Leaves the chosen model in `current`, refined. */
TEAM void choose_model(fit_state *self) {
    list_grid_minima(&self->frame.grid, self->in.spectrum, self->in.music->count > 0,
                     self->in.minima, &self->minimum_count);
    start_from_music(self, min_int(self->in.music->count, most_identifiable(self)));
    fit_refine(self);
    if (model_is_complete(self, &self->current)) {
        return;
    }
    /* As many faint sources would have made a complete model. */
    const subspace *signal = self->in.signal;
    int above = count_above_staircase(signal, &self->model);
    if (above < signal->detected && self->target.knows_noise && self->model.fixed_count == 0) {
        crew_sync();
        if (crew_leads()) {
            self->target.rank = max_int(above, self->model.min_sources > 0);
            self->current.count = min_int(self->current.count, above);
        }
        crew_sync();
        if (self->target.rank == 0) {
            return;
        }
        fit_refine(self);
    }
    search_models(self);
    bool is_faint = self->target.knows_noise && signal->vectors > signal->count;
    crew_sync();
    if (is_faint && crew_leads()) {
        self->target.rank = signal->vectors;
        self->target.is_faint = true;
    }
    crew_sync();
    fit_refine(self);
}

/* The whole crew calls it after fit_begin(), and its leader gets the summary. */
TEAM frame_summary fit_frame(fit_state *self, batch_findings out) {
    int listed = 0;
    if (self->target.rank > 0) {
        choose_model(self);
        fit_measure(self);
        if (self->current.count < self->model.fixed_count ||
            count_shown(self) < self->model.min_sources) {
            fill_up_count(self);
        }
        listed = self->current.count > 0 && settle_sources(self) ? self->current.count : 0;
        bool may_hide = count_shown(self) > self->model.min_sources;
        crew_sync();
        if (may_hide && crew_team() == 0) {
            hide_images(self);
        }
    }
    float noise = self->in.signal->live > 0 ? fitted_noise(self) : NAN;
    frame_summary summary = {
        decibels(channel_power(&self->model, self->in.signal, noise)) + self->frame.unit_db, 0};
    crew_sync();
    if (crew_leads()) {
        summary.source_count = write_sources_found(self, listed, noise, out);
    }
    return summary;
}

#endif
