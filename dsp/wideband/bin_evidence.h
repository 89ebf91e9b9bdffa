/* One bin's evidence for one more source.
 *
 * A bin's evidence for a source at u is the logarithm of
 *
 *     1/2 + 1/2 L(u) / (the mean of L over all directions),
 *
 * where L is the likelihood that a source at u gives what the members leave of the eigenvectors,
 * and the halves are the odds that the source is in this bin at all. Noise from any one direction
 * is as likely as from another, so that ratio has a mean of 1 in white noise, in ambient noise and
 * in reverberation, and the bins' evidence can be summed. */
#ifndef DSP_WIDEBAND_BIN_EVIDENCE_H
#define DSP_WIDEBAND_BIN_EVIDENCE_H

#include "dsp/fit/count.h"
#include "dsp/fit/starts.h"
#include "dsp/wideband/request.h"

/* L is the beta variate's chance to the power of minus this, which suits a faint source best. */
#define LIKELIHOOD_POWER 0.5F
/* The mean is 1 over all directions, and more in some, above all in ambient noise. This much of
 * each bin's evidence is held back, so that such a lead does not add up over the bins. */
#define EVIDENCE_SLACK 0.22F
#define AMBIENT_SLACK 0.5F
/* No steering vector is expected to fit better, beside what the grid's cells lose. */
#define BEST_FIT 0.005F
/* A spare eigenvector also holds a little of a strong source's smear, so it speaks only where this
 * share of the steering vector lies outside the members. */
#define SPARE_OWN_SHARE 0.6F
/* Elsewhere it is given the likelihood that noise has on average: a fit of this many dimensions. */
#define USUAL_CHANCE_FIT 1.5F
/* An eigenvalue is a source's if it stands this many times over the next, and over chance. Ambient
 * noise on a small array falls by up to AMBIENT_FALL over the squared rms phase from one to the
 * next. */
#define SOURCE_GAP 2.0F
#define AMBIENT_FALL 5.0F
/* Among eigenvalues of ambient noise, the gaps scatter by this over the root of the snapshots. */
#define GAP_SCATTER 6.0F
/* Then a direction only has to leave less than this share of the eigenvector. */
#define LOOSEST_BIN_FIT 0.35F
/* More sources than this before the gap are a crowd, which is found in its eigenvectors' span. A
 * direction may leave less there, since the span takes more by chance. */
enum { MOST_WITHOUT_CROWD = 2 };
#define LOOSEST_CROWD_FIT 0.2F
/* Along each angle, a source's null is under 0.05 across 0.28 of the width at which it is under
 * 0.5. For noise from a stretch of the sky that share is about 0.75. */
#define DEEP_SPAN_NULL 0.05F
#define SHALLOW_SPAN_NULL 0.5F
#define WIDEST_DEEP_SHARE 0.4F

/* The strongest eigenvectors that the members have not explained. */
typedef struct {
    int count;
    float residuals[VECTORS_AT_ONCE], least_own[VECTORS_AT_ONCE];
    float by_chance[VECTORS_AT_ONCE]; /* the share that is taken where the vector does not speak */
} open_vectors;

/* The first from the `k`th on, or the rank. */
TEAM int next_open_vector(const fit_state *self, int k) {
    while (k < self->target.rank && self->current->residuals[k] < LARGEST_ARRAY_ERROR) {
        k++;
    }
    return k;
}

/* Moves their residuals to the front. */
TEAM open_vectors gather_open_vectors(fit_state *self) {
    open_vectors open = ZEROED;
    int k = 0;
    for (int place = 0; place < VECTORS_AT_ONCE; place++) {
        k = next_open_vector(self, k);
        if (k < self->target.rank) {
            open.count = place + 1;
            open.residuals[place] = self->current->residuals[k];
            open.least_own[place] =
                k < self->in.signal->count ? LEAST_SCANNED_SHARE : SPARE_OWN_SHARE;
            open.by_chance[place] =
                k < self->in.signal->count
                    ? 0
                    : USUAL_CHANCE_FIT /
                          (float)max_int(self->in.signal->live - self->current->count, 3);
            if (crew_team() == 0) {
                vector_copy(vector_in(self, self->projected.residuals, place), 1,
                            vector_in(self, self->projected.residuals, k), self->model->size,
                            self->model->pitch);
            }
            k++;
        }
    }
    crew_sync();
    return open;
}

/* About how many eigenvalues noise from the whole sky has: the beams along the array's longest
 * axis, along its others, and across the area between them. */
TEAM float beams_in_sky(const fit_state *self) {
    const scan_region *scan = &self->model->scan;
    float axes = scan->metric[0].x + scan->metric[1].y + scan->metric[2].z;
    float along = 2 * sqrtf(12) * self->array.aperture;
    /* The scan may not see the longest. */
    return (1 + along * sqrtf(at_most(axes, 1))) * (1 + along * at_least(axes - 1, 0));
}

/* Sources' eigenvalues end in a gap. Returns how many lie before the first gap after the `k`th, or
 * 0 if there is none. */
TEAM int count_before_gap(const fit_state *self, int k) {
    const subspace *signal = self->in.signal;
    float gap = SOURCE_GAP * (1 + AMBIENT_FALL / square(TWO_PI * self->array.aperture));
    float least =
        SOURCE_GAP * (noise_edge(self->model, signal->live, k + 1, signal->snapshots) - 1);
    /* Where there are as many eigenvalues as beams, the gap after them is the edge of the sky. */
    bool fills_sky = signal->detected > 1 && (float)signal->detected > beams_in_sky(self) - 1;
    for (int last = k; last < (fills_sky ? 1 : signal->detected); last++) {
        float next = last + 1 < signal->vectors ? signal->values[last + 1] : signal->noise;
        float scatter =
            last + 1 < signal->detected ? GAP_SCATTER * reciprocal_root(signal->snapshots) : 0;
        if (signal->values[last] > gap * (1 + scatter) * next) {
            return signal->values[max_int(last - 1, k)] / signal->noise - 1 > least ? last + 1 : 0;
        }
    }
    return 0;
}

TEAM float best_fit_of(const fit_state *self, const bin_request *request) {
    return BEST_FIT + request->grid.loss / 2 * square(self->array.aperture / request->top_aperture);
}

TEAM steering_lanes steer_to_cells(const fit_state *self, const bin_request *request, int cell) {
    return steer_lanes(
        &self->array,
        cell_directions(&request->grid, lanes_counting_from(cell), self->array.aperture),
        self->room.steering_lanes);
}

/* The logarithm of L in each cell, for a crowd in the first `count` eigenvectors. None of those is
 * a steering vector, but each source lies in their span, as in MUSIC. */
TEAM void scan_span(const fit_state *self, const bin_request *request, int count, float exponent,
                    float *values) {
    const projection *fit = &self->projected;
    float best = best_fit_of(self, request);
    FOR_CREW_LANES (cell, grid_cells(&request->grid)) {
        steering_lanes steering = steer_to_cells(self, request, cell);
        lanes own = 1.0F - power_along(&steering, fit->steering, fit->sources);
        lanes taken = power_along(&steering, fit->residuals, count) /
                      lanes_at_least(own, LEAST_SCANNED_SHARE);
        lanes_store(values + cell,
                    -exponent * lanes_log((lanes_at_least(1.0F - taken, 0) + best) / (1 + best)));
    }
    crew_sync();
}

/* Whether the span's nulls are points, as sources make them, and not stretches of the sky. */
TEAM bool nulls_are_points(const fit_state *self, const bin_request *request, const float *values,
                           float exponent) {
    float best = best_fit_of(self, request);
    float least_deep = -exponent * logf((DEEP_SPAN_NULL + best) / (1 + best));
    float least_shallow = -exponent * logf((SHALLOW_SPAN_NULL + best) / (1 + best));
    float deep = 0;
    float shallow = 0;
    FOR_EACH (cell, grid_cells(&request->grid)) {
        deep += (float)(values[cell] > least_deep);
        shallow += (float)(values[cell] > least_shallow);
    }
    float widest = scans_both(&self->model->scan) ? square(WIDEST_DEEP_SHARE) : WIDEST_DEEP_SHARE;
    return team_sum(deep) < widest * team_sum(shallow);
}

/* The logarithm of L in each cell. The array's errors leave patterns in an eigenvector that is
 * partly explained, so a source has to take more than those. */
TEAM void scan_likelihood(const fit_state *self, const bin_request *request,
                          const open_vectors *open, float exponent, float *values) {
    const projection *fit = &self->projected;
    float best = best_fit_of(self, request);
    FOR_CREW_LANES (cell, grid_cells(&request->grid)) {
        steering_lanes steering = steer_to_cells(self, request, cell);
        lanes own = 1.0F - power_along(&steering, fit->steering, fit->sources);
        lanes powers[VECTORS_AT_ONCE] = ZEROED;
        add_powers_along(&steering, fit->residuals, open->count, powers);
        lanes left = lanes_of(1);
        for (int k = 0; k < VECTORS_AT_ONCE; k++) {
            float residual = k < open->count ? open->residuals[k] : 1;
            lanes speaks = lanes_negative(open->least_own[k] - own);
            lanes taken = powers[k] / lanes_at_least(own, LEAST_SCANNED_SHARE) * speaks +
                          (1.0F - speaks) * (open->by_chance[k] * residual);
            taken = lanes_at_least(taken - STRONGEST_PATTERN * (1 - residual), 0);
            left *= (lanes_at_least(residual - taken, 0) + best) * (1 / (residual + best));
        }
        lanes_store(values + cell, -exponent * lanes_log(left));
    }
    crew_sync();
}

/* L over its highest value; next to nothing past the last cell. */
TEAM lanes share_of_highest(const float *logarithms, int cell, int cells, float highest) {
    const float negligible = -30;
    lanes inside = lanes_negative(lanes_counting_from(cell) - (float)cells);
    return lanes_exp(
        lanes_at_least(inside * (lanes_load(logarithms + cell) - highest - negligible), 0) +
        negligible);
}

/* Noise from a part of the sky leads there by up to its peak over its mean. */
TEAM float slack_in_ambient(const subspace *signal) {
    return at_least(signal->one_sided ? logf(0.5F + 0.5F / signal->noise_share) : 0, AMBIENT_SLACK);
}

/* Turns the logarithms of L into evidence. */
TEAM void write_evidence(float *values, int cells, float highest, float credit, float slack) {
    lanes sum = lanes_of(0);
    FOR_LANES (cell, cells) {
        sum += share_of_highest(values, cell, cells, highest);
    }
    float over_mean = (float)cells / lanes_sum(sum);
    crew_sync();
    FOR_CREW_LANES (cell, cells) {
        lanes share = share_of_highest(values, cell, cells, highest);
        lanes_store(values + cell,
                    lanes_log(0.5F + 0.5F * over_mean * share) + credit * share - slack);
    }
}

CREW void bin_answer_scan(fit_state *self, const bin_request *request, float *values) {
    const subspace *signal = self->in.signal;
    int cells = grid_cells(&request->grid);
    int first = next_open_vector(self, 0);
    if (first == self->target.rank || self->current->count >= most_members(signal->live)) {
        FOR_CREW (cell, request->stride) {
            values[cell] = 0;
        }
        return;
    }
    prepare_scan(self);
    float exponent = LIKELIHOOD_POWER * (float)(signal->live - self->current->count);
    int before_gap = count_before_gap(self, first);
    bool is_crowded = before_gap > first + MOST_WITHOUT_CROWD;
    if (is_crowded) {
        scan_span(self, request, before_gap, exponent, values);
    } else {
        open_vectors open = gather_open_vectors(self);
        scan_likelihood(self, request, &open, exponent, values);
    }
    float highest = 0;
    FOR_EACH (cell, cells) {
        highest = at_least(values[cell], highest);
    }
    highest = team_max(highest);
    bool fits = highest > -exponent * logf(is_crowded ? LOOSEST_CROWD_FIT : LOOSEST_BIN_FIT);
    bool stands = is_crowded ? nulls_are_points(self, request, values, exponent) : before_gap > 0;
    bool is_ambient = !stands && (signal->whitened || first + 1 < signal->detected);
    if (crew_leads()) {
        values[noise_flag_at(request, HOLDS_AMBIENT)] = is_ambient;
        values[noise_flag_at(request, HOLDS_UNKNOWN_FIELD)] = is_ambient && !signal->whitened;
    }
    write_evidence(values, cells, highest, fits && stands ? request->credit : 0,
                   is_ambient || signal->one_sided ? slack_in_ambient(signal) : EVIDENCE_SLACK);
}

#endif
