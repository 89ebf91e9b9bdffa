/* Where sources start from: MUSIC's peaks, and then the peaks of what a model leaves. One more
 * source at u would lower the cost by
 *
 *     gain(u) = sum of weight |residual^H a(u)|^2 / (the share of a(u) outside the model),
 *
 * as in alternating projection (Ziskind and Wax, 1988). */
#ifndef DSP_FIT_STARTS_H
#define DSP_FIT_STARTS_H

#include "dsp/fit/refine.h"
#include "dsp/music/sky.h"

/* Two of MUSIC's peaks that are more alike than this are one source's aliases. */
#define ALIKE_PEAKS 0.75F
/* A peak is no start if its null is over this share of a random direction's. */
#define SHALLOWEST_START 0.5F
/* Rounding blurs the gain where less than this share of a steering vector lies outside a model. */
#define LEAST_SCANNED_SHARE 1e-3F

/* With more sources, several sets of directions fit any data (Wax and Ziskind, 1989). */
TEAM int most_identifiable(const fit_state *self) {
    int live = self->in.signal->live;
    int rank = self->target.rank;
    int asked = max_int(self->model->fixed_count, self->model->min_sources);
    return min_int(min_int(most_modelled(self->model, rank), live - 1),
                   max_int(max_int(rank, (live + rank - 1) / 2), asked));
}

TEAM scanned_grid music_peaks(const fit_state *self) {
    scanned_grid scanned = {&self->frame->grid, self->in.spectrum, self->in.minima,
                            self->minimum_count};
    return scanned;
}

/* Makes `current` of up to `most` of MUSIC's highest peaks. */
TEAM void start_from_music(fit_state *self, int most) {
    const subspace *music = self->in.music;
    scanned_grid scanned = music_peaks(self);
    float shallowest =
        SHALLOWEST_START * (1 - (float)music->count / (float)music->live) + self->frame->grid.loss;
    grid_minimum peak = next_grid_minimum(&scanned, before_grid_minima());
    int count = 0;
    model_keep_first(self->current, 0);
    for (int looked = 0;
         count < most && looked < MAX_ALIASES && peak.value < (count > 0 ? shallowest : INFINITY);
         looked++) {
        vec3 u = minimum_direction(scanned.grid, scanned.spectrum, peak.cell);
        bool is_new = true;
        FOR_ROLLED (source, count) {
            is_new &=
                beam_pattern(&self->array, u, self->current->directions[source]) < ALIKE_PEAKS;
        }
        if (is_new) {
            model_end_with(self->current, count++, u);
        }
        peak = count < most ? next_grid_minimum(&scanned, peak) : peak;
    }
}

/* Turns the projection's steering vectors into an orthonormal basis. */
TEAM void prepare_scan(fit_state *self) {
    const projection *fit = &self->projected;
    int size = self->model->size;
    int pitch = self->model->pitch;
    crew_sync();
    FOR_ROLLED (source, crew_team() == 0 ? fit->sources : 0) {
        vector_orthonormalise(vector_in(self, fit->steering, source), fit->steering, source, size,
                              pitch);
    }
    crew_sync();
}

TEAM int slots_for(const search_grid *grid) {
    return min_int(round_up(grid_cells(grid), LANES), SCAN_SLOTS);
}

/* Scans what `current` leaves, where at least `least_share` of the steering vector lies outside
 * it. Each slot keeps the best of a run of cells. This uses up the projection. */
CREW void scan_residuals(fit_state *self, search_grid grid, float least_share) {
    fit_project(self, self->current);
    fit_weigh(self, self->current);
    FOR_TEAMS (k, self->target.rank) {
        float *residual = vector_in(self, self->projected.residuals, k);
        vector_copy(residual, sqrtf(self->weights[k]), residual, self->model->size,
                    self->model->pitch);
    }
    prepare_scan(self);
    const projection fit = self->projected;
    const manifold array = self->array;
    scan_slots *slots = self->room.slots;
    int cells = grid_cells(&grid);
    int run = (cells - 1) / SCAN_SLOTS + 1;
    FOR_CREW_LANES (slot, slots_for(&grid)) {
        lanes best = lanes_of(-1);
        lanes best_cell = lanes_of(0);
        FOR_ROLLED (step, run) {
            lanes cell = lanes_counting_from(slot) * (float)run + (float)step;
            steering_lanes steering = steer_lanes(
                &array, cell_directions(&grid, cell, array.aperture), self->room.steering_lanes);
            lanes outside = 1.0F - power_along(&steering, fit.steering, fit.sources);
            lanes gain = power_along(&steering, fit.residuals, self->target.rank) /
                         lanes_at_least(outside, least_share);
            lanes better = lanes_negative(best - gain) * lanes_negative(cell - (float)cells) *
                           lanes_negative(least_share - outside);
            best = lanes_choose(better, gain, best);
            best_cell = lanes_choose(better, cell, best_cell);
        }
        direction_lanes u = cell_directions(&grid, best_cell, 1);
        lanes_store(slots->gain + slot, best);
        lanes_store(slots->x + slot, u.x);
        lanes_store(slots->y + slot, u.y);
        lanes_store(slots->z + slot, u.z);
    }
    crew_sync();
}

TEAM vec3 slot_direction(const fit_state *self, int slot) {
    const scan_slots *slots = self->room.slots;
    return vec3_of(slots->x[slot], slots->y[slot], slots->z[slot]);
}

TEAM bool is_beside(const fit_state *self, const vec3 *directions, int count, vec3 u) {
    const scan_region *scan = &self->model->scan;
    bool beside = false;
    FOR_ROLLED (i, count) {
        beside |= region_share_a_lobe(scan, self->array.aperture, region_folded(scan, u),
                                      region_folded(scan, directions[i]));
    }
    return beside;
}

/* Takes the scan's highest lobe out of it: of all, or of those `beside` a model's sources. Returns
 * its gain, which is negative once none is left. */
CREW float take_highest_lobe(fit_state *self, int slot_count, const source_model *beside, vec3 *u) {
    float *gains = self->room.slots->gain;
    float lowest = 1;
    int best = 0;
    FOR_EACH (slot, slot_count) {
        if (-gains[slot] < lowest &&
            (beside == NULL ||
             is_beside(self, beside->directions, beside->count, slot_direction(self, slot)))) {
            best = slot;
            lowest = -gains[slot];
        }
    }
    team_lowest(&lowest, &best);
    *u = slot_direction(self, best);
    crew_sync();
    FOR_CREW (slot, lowest < 1 ? slot_count : 0) {
        gains[slot] =
            gains[slot] > 0 && is_beside(self, u, 1, slot_direction(self, slot)) ? -1 : gains[slot];
    }
    crew_sync();
    return -lowest;
}

#endif
