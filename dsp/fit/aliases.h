/* Directions that the array cannot tell from a source: its grating lobes, and their mirror images.
 * Each is as deep a null as the source itself, so they are among a null spectrum's minima. */
#ifndef DSP_FIT_ALIASES_H
#define DSP_FIT_ALIASES_H

#include "dsp/fit/measure.h"
#include "dsp/fit/starts.h"

/* An alias's steering vector differs from the source's by under this many times the variance of
 * one of its entries, within limits. The fit confuses two that differ so in 1 frame of 500. */
#define ALIAS_OVER_VARIANCE 16.0F
#define LEAST_ALIAS_DIFFERENCE 1e-4F
#define MOST_ALIAS_DIFFERENCE 0.05F
/* MUSIC's spectrum shows a source's aliases if its null is deeper than this. An echo's is not. A
 * depth between the cells is also known to about this. */
#define DEEP_NULL 0.1F

/* The minima of the null spectrum of the model's own steering vectors. It uses up the projection.
 */
CREW scanned_grid scan_model(fit_state *self) {
    prepare_scan(self);
    scan_nulls(&self->array, &self->frame->grid, self->projected.steering, self->projected.sources,
               self->room.spectrum, self->room.steering_lanes);
    return list_grid_minima(&self->frame->grid, self->room.spectrum, true, self->in.minima,
                            self->counter);
}

/* The top of the lobe at `start`, in the beam that points at `source`. It is a fit of one source to
 * that steering vector, and uses up `current`. */
CREW vec3 climb_lobe(fit_state *self, vec3 source, vec3 start) {
    fit_target kept = self->target;
    crew_sync();
    if (crew_team() == 0) {
        steering_vector(&self->array, source, self->room.alias_vector);
    }
    fit_target one_vector = {self->room.alias_vector, kept.values, 1, false, false};
    self->target = one_vector;
    model_end_with(self->current, 0, start);
    fit_refine(self);
    self->target = kept;
    return self->current->directions[0];
}

/* One source's direction and its aliases. */
typedef struct {
    vec3 *directions;
    int count, room;
} alias_list;

TEAM void list_with_mirror(const scan_region *scan, alias_list *list, vec3 u) {
    u = region_folded(scan, u);
    int images = scan->crosses_mirror && vec3_dot(u, scan->mirror) > LEAST_MIRROR_HEIGHT ? 2 : 1;
    images = min_int(images, list->room - list->count);
    crew_sync();
    FOR_CREW (image, images) {
        list->directions[list->count + image] = image > 0 ? region_mirrored(scan, u) : u;
    }
    list->count += images;
    crew_sync();
}

TEAM bool is_deep(const scanned_grid *scanned, grid_minimum minimum, float null) {
    return minimum.value < scanned->grid->loss + 2 * DEEP_NULL &&
           minimum_depth(scanned->grid, scanned->spectrum, minimum.cell) < null + DEEP_NULL;
}

/* Whether a minimum that is about as deep as the sources' `null` lies beside none of them. So many
 * minima are known to be `accounted` for. */
TEAM bool has_other_lobes(const fit_state *self, const scanned_grid *scanned, float null,
                          int accounted) {
    float deep = 0;
    FOR_EACH (i, scanned->count) {
        deep += is_deep(scanned, scanned->minima[i], null) ? 1.0F : 0.0F;
    }
    bool other = false;
    grid_minimum minimum = before_grid_minima();
    int left = (int)team_sum(deep);
    for (left = left > accounted ? left : 0; left > 0 && !other;) {
        minimum = next_grid_minimum(scanned, minimum);
        if (is_deep(scanned, minimum, null)) {
            left--;
            other = !is_beside(self, self->current->directions, self->current->count,
                               minimum_direction(scanned->grid, scanned->spectrum, minimum.cell));
        }
    }
    return other;
}

/* Adds the grating lobes of the list's first direction. */
CREW void list_grating_lobes(fit_state *self, const scanned_grid *scanned, float variance,
                             alias_list *list) {
    vec3 source = list->directions[0];
    float deep = scanned->grid->loss + DEEP_NULL;
    float difference =
        at_most(LEAST_ALIAS_DIFFERENCE + ALIAS_OVER_VARIANCE * variance, MOST_ALIAS_DIFFERENCE);
    grid_minimum minimum = next_grid_minimum(scanned, before_grid_minima());
    for (; minimum.value < deep && list->count < list->room;
         minimum = next_grid_minimum(scanned, minimum)) {
        vec3 u = minimum_direction(scanned->grid, scanned->spectrum, minimum.cell);
        /* A close pair shares its minima, which lie between the two. */
        if (!is_deep(scanned, minimum, DEEP_NULL) ||
            is_beside(self, list->directions, list->count, u) ||
            beam_pattern(&self->array, source, u) < ALIKE_PEAKS - deep) {
            continue;
        }
        u = climb_lobe(self, source, u);
        if (1 - beam_pattern(&self->array, source, u) < difference &&
            !is_beside(self, list->directions, list->count, u)) {
            list_with_mirror(&self->model->scan, list, u);
        }
    }
}

/* Moves the direction that is to be reported to the front. The fitted one gives way only to an
 * alias that fits as well, or if it lies beyond the scan. */
TEAM void put_preferred_first(const fit_state *self, const measured_source *source,
                              const alias_list *list) {
    vec3 fitted = list->directions[0];
    vec3 preferred = fitted;
    int place = 0;
    for (int i = 1; i < list->count; i++) {
        vec3 u = list->directions[i];
        bool as_good = !source->shown ||
                       1 - beam_pattern(&self->array, region_folded(&self->model->scan, fitted),
                                        region_folded(&self->model->scan, u)) <
                           LEAST_ALIAS_DIFFERENCE + source->variance;
        if (as_good && region_prefers(&self->model->scan, u, preferred)) {
            preferred = u;
            place = i;
        }
    }
    crew_sync();
    if (crew_leads()) {
        list->directions[place] = fitted;
        list->directions[0] = preferred;
    }
    crew_sync();
}

/* Lists each measured source's aliases in the workspace, and moves it to the one that is reported.
 * `lobes` is NULL where there are only mirror images. `ends` gets the end of each source's list. */
CREW void list_aliases(fit_state *self, const scanned_grid *lobes, int *ends) {
    source_model *chosen = self->room.spares;
    model_copy(chosen, self->current);
    int used = 0;
    FOR_ROLLED (source, chosen->count) {
        alias_list list = {self->room.aliases + used, 0, MAX_ALIASES + source + 1 - used};
        list_with_mirror(&self->model->scan, &list, chosen->directions[source]);
        if (lobes != NULL) {
            list_grating_lobes(self, lobes, self->sources[source].variance, &list);
        }
        put_preferred_first(self, &self->sources[source], &list);
        used += list.count;
        if (crew_leads()) {
            chosen->directions[source] = list.directions[0];
            ends[source] = used;
        }
    }
    model_copy(self->current, chosen);
}

#endif
