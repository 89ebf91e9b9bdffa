/* One bin's answers to the search over its band.
 *
 * A bin's evidence for a source at u is the logarithm of
 *
 *     1/2 + 1/2 L(u) / (the mean of L over all directions),
 *
 * where L is the likelihood that a source at u gives what the members leave of the eigenvectors,
 * and the halves are the odds that the source is in this bin at all. Noise from any one direction
 * is as likely as from another, so that ratio has a mean of 1 in white noise, in ambient noise and
 * in reverberation, and the bins' evidence can be summed. */
#ifndef DSP_WIDEBAND_BIN_H
#define DSP_WIDEBAND_BIN_H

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

/* Projects the bin on its members. */
TEAM void bin_project(fit_state *self, const bin_request *request, bin_members members) {
    self->target.rank = self->in.signal->vectors;
    FOR_CREW (source, request->count) {
        if ((members >> source & 1U) != 0) {
            self->current->directions[count_bits((uint32_t)members & ((1U << source) - 1))] =
                request->directions[source];
        }
    }
    if (crew_leads()) {
        self->current->count = count_bits((uint32_t)members);
    }
    crew_sync();
    fit_project(self, self->current);
}

CREW void bin_answer_step(fit_state *self, float *answer) {
    const subspace *signal = self->in.signal;
    const projection *fit = &self->projected;
    fit_weigh(self, self->current);
    write_normal(self, self->current, false);
    crew_sync();
    float unit = signal->live > 0 ? channel_power(self->model, signal, 1) : 0;
    float noise = self->target.knows_noise ? signal->noise : noise_left_by(self, self->current);
    member_report *reports = (member_report *)((bin_report *)answer + 1);
    float *normal = (float *)(reports + fit->sources);
    if (crew_leads()) {
        bin_report report = {unit * noise * signal->noise_share, self->array.aperture,
                             (float)fit->rank, (float)signal->live};
        *(bin_report *)answer = report;
    }
    FOR_CREW (source, fit->sources) {
        member_report report = {information_of(self, source), 0, 0, 0};
        float inside = 0;
        FOR_ROLLED (k, fit->rank) {
            float part = complex_power(amplitude_of(fit, source, k));
            report.from_errors += part * own_share(fit, source) * self->weights[k] *
                                  (1 - self->weights[k] * self->sampling[k]);
            report.power += at_most(part, 1) * signal_power(signal, k) * unit / (float)signal->live;
            report.null += part * self->current->residuals[k];
            inside += part;
        }
        report.null /= at_least(inside, 1e-20F);
        reports[source] = report;
    }
    FOR_CREW (entry, fit->angles * (fit->angles + 1)) {
        normal[entry] =
            matrix_row(&fit->normal, entry / (fit->angles + 1))[entry % (fit->angles + 1)];
    }
}

/* The strongest eigenvectors that the members have not explained. */
typedef struct {
    int count;
    int first;
    float residuals[VECTORS_AT_ONCE], least_own[VECTORS_AT_ONCE];
    float by_chance[VECTORS_AT_ONCE]; /* the share that is taken where the vector does not speak */
} open_vectors;

/* Moves their residuals to the front. */
TEAM open_vectors gather_open_vectors(fit_state *self) {
    open_vectors open = ZEROED;
    int k = 0;
    for (int place = 0; place < VECTORS_AT_ONCE; place++) {
        while (k < self->target.rank && self->current->residuals[k] < LARGEST_ARRAY_ERROR) {
            k++;
        }
        if (k < self->target.rank) {
            open.first = place == 0 ? k : open.first;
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
    return open;
}

/* Whether nothing but a source explains the `k`th eigenvalue, alone or with the next. */
TEAM bool stands_out(const fit_state *self, int k) {
    const subspace *signal = self->in.signal;
    float gap = SOURCE_GAP * (1 + AMBIENT_FALL / square(TWO_PI * self->array.aperture));
    /* Where there are as many eigenvalues as beams, the gap after them is the edge of the sky. */
    const scan_region *scan = &self->model->scan;
    float axes = region_extent2(scan, vec3_of(1, 0, 0)) + region_extent2(scan, vec3_of(0, 1, 0)) +
                 region_extent2(scan, vec3_of(0, 0, 1));
    float beams = 1 + 2 * sqrtf(12) * axes * self->array.aperture;
    bool fills_sky = signal->detected > 1 && (float)signal->detected > beams - 1;
    bool stands = false;
    for (int last = k; last < min_int(fills_sky ? 1 : k + 2, signal->detected); last++) {
        float next = last + 1 < signal->vectors ? signal->values[last + 1] : signal->noise;
        float scatter =
            last + 1 < signal->detected ? GAP_SCATTER * reciprocal_root(signal->snapshots) : 0;
        stands |= signal->values[last] > gap * (1 + scatter) * next;
    }
    return stands &&
           signal->values[k] / signal->noise - 1 >
               SOURCE_GAP * (noise_edge(self->model, signal->live, k + 1, signal->snapshots) - 1);
}

/* The logarithm of L in each cell. The array's errors leave patterns in an eigenvector that is
 * partly explained, so a source has to take more than those. */
TEAM void scan_likelihood(const fit_state *self, const bin_request *request,
                          const open_vectors *open, float exponent, float *values) {
    const projection *fit = &self->projected;
    float best =
        BEST_FIT + request->grid.loss / 2 * square(self->array.aperture / request->top_aperture);
    FOR_CREW_LANES (cell, grid_cells(&request->grid)) {
        steering_lanes steering = steer_lanes(
            &self->array,
            cell_directions(&request->grid, lanes_counting_from(cell), self->array.aperture),
            self->room.steering_lanes);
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

/* Writes the evidence in each cell, and in the answer's last value 1 if the bin holds ambient
 * noise. */
CREW void bin_answer_scan(fit_state *self, const bin_request *request, float *values) {
    int cells = grid_cells(&request->grid);
    int room = self->in.signal->live - self->current->count;
    open_vectors open = gather_open_vectors(self);
    if (open.count == 0 || self->current->count >= most_members(self->in.signal->live)) {
        FOR_CREW (cell, request->stride) {
            values[cell] = 0;
        }
        return;
    }
    crew_sync();
    prepare_scan(self);
    float exponent = LIKELIHOOD_POWER * (float)room;
    scan_likelihood(self, request, &open, exponent, values);
    float highest = 0;
    FOR_EACH (cell, cells) {
        highest = at_least(values[cell], highest);
    }
    highest = team_max(highest);
    lanes sum = lanes_of(0);
    FOR_LANES (cell, cells) {
        sum += share_of_highest(values, cell, cells, highest);
    }
    float over_mean = (float)cells / lanes_sum(sum);
    bool fits = highest > -exponent * logf(LOOSEST_BIN_FIT);
    bool stands = stands_out(self, open.first);
    bool is_ambient =
        !stands && (self->in.signal->whitened || open.first + 1 < self->in.signal->detected);
    float credit = fits && stands ? request->credit : 0;
    float slack = is_ambient ? AMBIENT_SLACK : EVIDENCE_SLACK;
    if (crew_leads()) {
        values[request->stride - 1] = is_ambient;
    }
    crew_sync();
    FOR_CREW_LANES (cell, cells) {
        lanes share = share_of_highest(values, cell, cells, highest);
        lanes_store(values + cell,
                    lanes_log(0.5F + 0.5F * over_mean * share) + credit * share - slack);
    }
}

/* The whole crew calls it after fit_begin(), with room for the projection and the steering lanes.
 */
TEAM void bin_answer(fit_state *self, const bin_request *request, bin_members members,
                     float *answer) {
    if ((members & BIN_CLOSED) != 0) {
        FOR_CREW (i, request->stride) {
            answer[i] = 0;
        }
        return;
    }
    bin_project(self, request, members);
    if (request->scans) {
        bin_answer_scan(self, request, answer);
    } else {
        bin_answer_step(self, answer);
    }
}

/* Returns the bytes that a crew needs beside its fit_memory. */
PORTABLE size_t carve_bin_workspace(const array_model *model, void *area, fit_workspace *out) {
    size_t used = 0;
    out->steering_lanes = carve(area, &used, steering_lanes_bytes(model));
    out->projection = (float *)carve(
        area, &used,
        sizeof(float) * projection_floats(model, most_members(model->size), model->capacity));
    return used;
}

#endif
