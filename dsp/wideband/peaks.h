/* The distinct peaks of a frame. Nulls that the array cannot tell apart make one peak. */
#ifndef DSP_WIDEBAND_PEAKS_H
#define DSP_WIDEBAND_PEAKS_H

#include "dsp/wideband/refine.h"

enum { MOST_SIDES = 64 };

typedef struct {
    refined_null deepest;
    vec3 reported;
    /* The null's value as a share of what no deeper peak explains. A sidelobe of another source
     * can be a deep null, but its misfit is near 1. */
    float misfit;
    float apertures[2]; /* at which its aliases are alike; the second is 0 but in a band */
    bool wants_patch;   /* it is blunt, and has had no finer scan around it */
} peak;

typedef struct {
    vec3 direction;
    int peak;
} peak_alias;

typedef struct {
    null_spectrum spectrum;
    peak *peaks;
    peak_alias *aliases;
    vec3 *sides;       /* of blunt nulls, where a close neighbour is still to be looked for */
    float *likenesses; /* scratch: one for each peak */
    int count, alias_count, side_count;
    bool has_lobes;     /* a peak was found at two places */
    float apertures[2]; /* for the next peak */
} peak_list;

PORTABLE int most_peaks(const array_model *model) {
    return 2 * model->capacity + 8;
}

PORTABLE size_t peaks_scratch_bytes(const array_model *model) {
    return sizeof(peak_alias) * MAX_ALIASES + sizeof(vec3) * MOST_SIDES +
           (sizeof(peak) + sizeof(float)) * most_peaks(model);
}

TEAM peak_list peaks_in(null_spectrum spectrum, void *scratch) {
    peak_list self;
    self.spectrum = spectrum;
    self.aliases = (peak_alias *)scratch;
    self.sides = (vec3 *)(self.aliases + MAX_ALIASES);
    self.peaks = (peak *)(self.sides + MOST_SIDES);
    self.likenesses = (float *)(self.peaks + most_peaks(spectrum.model));
    self.count = self.alias_count = self.side_count = 0;
    self.has_lobes = false;
    self.apertures[0] = spectrum.aperture;
    self.apertures[1] = 0;
    return self;
}

/* The rms phase across the array between two directions, squared; 0 between mirror images. */
TEAM float phase_apart2(const peak_list *self, vec3 u, vec3 v) {
    return square(TWO_PI * self->spectrum.aperture) *
           region_extent2(&self->spectrum.model->scan, vec3_plus(u, -1, v));
}

/* Reports `u` for the peak if it is preferred, and lists the other direction as an alias. */
TEAM void peak_add_direction(peak_list *self, int index, vec3 u) {
    peak *owner = &self->peaks[index];
    bool preferred = region_prefers(&self->spectrum.model->scan, u, owner->reported);
    peak_alias alias = {preferred ? owner->reported : u, index};
    bool has_room = self->alias_count < MAX_ALIASES;
    team_sync();
    if (team_leads()) {
        owner->reported = preferred ? u : owner->reported;
        if (has_room) {
            self->aliases[self->alias_count] = alias;
        }
    }
    self->alias_count += has_room;
    team_sync();
}

/* A nearly flat array's mirror image is near in phase, but not in angle. */
TEAM bool share_a_lobe(const peak_list *self, vec3 u, vec3 v) {
    return phase_apart2(self, u, v) < 1 && vec3_dot(u, v) > 0.9F;
}

TEAM bool peak_has_lobe(const peak_list *self, int index, vec3 u) {
    float near = share_a_lobe(self, u, self->peaks[index].reported) ? 1.0F : 0.0F;
    FOR_EACH (i, self->alias_count) {
        const peak_alias *alias = &self->aliases[i];
        near += alias->peak == index && share_a_lobe(self, u, alias->direction) ? 1.0F : 0.0F;
    }
    return team_sum(near) > 0;
}

/* Where a new peak goes: at the end, in place of the worst, or nowhere (-1). */
TEAM int peak_place_for(peak_list *self, float misfit) {
    if (self->count < most_peaks(self->spectrum.model)) {
        return self->count++;
    }
    int worst = 0;
    FOR_ROLLED (i, self->count) {
        worst = self->peaks[i].misfit > self->peaks[worst].misfit ? i : worst;
    }
    if (self->peaks[worst].misfit <= misfit) {
        return -1;
    }
    FOR_EACH (i, self->alias_count) {
        self->aliases[i].peak = self->aliases[i].peak == worst ? -1 : self->aliases[i].peak;
    }
    return worst;
}

/* Adds a null that is like no peak so far. Returns its index, or -1. */
TEAM int peak_add(peak_list *self, refined_null null) {
    peak added = {null,
                  null.direction,
                  null.value,
                  {self->apertures[0], self->apertures[1]},
                  is_blunt(&null)};
    float misfit = null.value;
    FOR_EACH (i, self->count) {
        peak *other = &self->peaks[i];
        float unexplained = 1 - self->likenesses[i];
        if (other->deepest.value <= null.value) {
            misfit = at_least(null.value / unexplained, misfit);
        } else {
            other->misfit = at_least(other->deepest.value / unexplained, other->misfit);
        }
    }
    added.misfit = team_max(misfit);
    team_sync();
    int index = peak_place_for(self, added.misfit);
    team_sync();
    if (index >= 0 && team_leads()) {
        self->peaks[index] = added;
    }
    team_sync();
    return index;
}

/* The peak whose steering vector differs from the null's by no more than noise moves it, or -1. */
TEAM int peak_like(const peak_list *self, const refined_null *null) {
    int match = -1;
    float closest = 0.05F;
    FOR_ROLLED (i, self->count) {
        const refined_null *other = &self->peaks[i].deepest;
        float likeness = 1;
        null_spectrum spectrum = self->spectrum;
        FOR_ROLLED (pass, self->peaks[i].apertures[1] > 0 ? 2 : 1) {
            spectrum.aperture = self->peaks[i].apertures[pass];
            likeness =
                at_most(null_likeness(&spectrum, null->direction, other->direction), likeness);
        }
        if (1 - likeness < at_most(1e-4F + 4 * at_most(null->value, other->value), closest)) {
            closest = 1 - likeness;
            match = i;
        }
        if (team_leads()) {
            self->likenesses[i] = likeness;
        }
    }
    team_sync();
    return match;
}

/* Two sources within a cell or two show as one minimum, whose null is blunt. */
TEAM void note_sides(peak_list *self, const refined_null *null) {
    if (!is_blunt(null) || self->side_count + 2 > MOST_SIDES) {
        return;
    }
    FOR_EACH (side, 2) {
        vec3 step = vec3_scaled(null->to_neighbour, side == 0 ? 1.0F : -1.0F);
        self->sides[self->side_count + side] =
            region_move(&self->spectrum.model->scan, null->direction, step);
    }
    self->side_count += 2;
    team_sync();
}

TEAM void peaks_offer(peak_list *self, refined_null null) {
    const scan_region *scan = &self->spectrum.model->scan;
    int index = peak_like(self, &null);
    bool is_new = index < 0;
    if (is_new) {
        index = peak_add(self, null);
    }
    if (index < 0 || (!is_new && peak_has_lobe(self, index, null.direction))) {
        return;
    }
    self->has_lobes |= !is_new;
    note_sides(self, &null);
    /* Within a twentieth of a degree of the mirror, the two images are one direction. */
    bool mirrored = scan->crosses_mirror && vec3_dot(null.direction, scan->mirror) > 1e-3F;
    ROLLED
    for (int image = is_new; image <= (int)mirrored; image++) {
        peak_add_direction(self, index,
                           image ? region_mirrored(scan, null.direction) : null.direction);
    }
}

/* How many peaks fit better than this one; ties go by index. */
TEAM int peak_rank(const peak_list *self, int index) {
    float misfit = self->peaks[index].misfit;
    int rank = 0;
    FOR_ROLLED (i, self->count) {
        rank += self->peaks[i].misfit < misfit || (self->peaks[i].misfit == misfit && i < index);
    }
    return rank;
}

TEAM int peak_of_rank(const peak_list *self, int rank) {
    float index = 0;
    FOR_EACH (i, self->count) {
        index += peak_rank(self, i) == rank ? (float)i : 0;
    }
    return (int)team_sum(index);
}

#endif
