/* The ways in which evidence can add up where there is no source. */
#include "dsp/wideband/evidence.h"

#include "dsp/covariance/bins.h"

/* A source's surroundings lie this much rms phase away, just beyond the first null of its beam. */
#define SURROUNDINGS_PHASE 2.2F
/* A run with this much evidence to a bin has eigenvalues of its own. A fainter one is taken for
 * ambient noise if this share of its evidence lies within this rms phase of the opposite direction.
 */
#define PLAIN_EVIDENCE_PER_BIN 4.0F
#define OPPOSITE_SHARE 0.25F
#define OPPOSITE_PHASE 0.5F
/* Unless the run's own bins speak against that direction, as they do where it is another band's. */
#define UNOPPOSED_EVIDENCE_PER_BIN (-0.7F)
/* Below this aperture, in wavelengths rms, noise from above or from the horizon is as narrow as a
 * beam of an array with height. It counts if this share of a run's bins could not whiten it. */
#define FEW_BEAMS_APERTURE 0.7F
#define UNKNOWN_FIELD_SHARE 0.3F
/* Ambient noise spreads the evidence further, also in bins that do not show it. So the threshold
 * rises by up to this share, which costs about a decibel. */
#define AMBIENT_MARGIN 1.0F
/* Smear shows from this share of the noise, and reaches two beams. A source there needs eigenvalues
 * of its own in about half of the bins that speak for it. Close by, smear has some too, so all the
 * bins of the run count. */
#define VISIBLE_SMEAR 0.5F
#define SMEAR_PHASE 4.0F
#define CLOSE_SMEAR_PHASE 0.6F
#define EVIDENCE_PER_BIN_IN_SMEAR 10.0F

static float evidence_in_run(const band_state *self, const evidence_search *search, int cell,
                             bin_run run) {
    float sum = 0;
    for (int bin = run.first; bin < run.end; bin++) {
        sum += search->evidence[(size_t)bin * self->request.stride + cell];
    }
    return sum;
}

/* The run's evidence in the surroundings on one side of a cell; infinite where the grid ends first.
 */
static float evidence_beside(const band_state *self, const evidence_search *search, int cell,
                             bin_run run, int columns, int rows) {
    const search_grid *grid = &self->request.grid;
    float aperture = self->frames[(run.first + 2 * run.end - 2) / 3].aperture;
    vec3 u = direction_at(self, cell);
    int column = cell / grid->elevations;
    int row = cell % grid->elevations;
    for (int steps = 0; steps < max_int(grid->azimuths / 2, grid->elevations); steps++) {
        column =
            grid->wraps ? (column + columns + grid->azimuths) % grid->azimuths : column + columns;
        row += rows;
        if (column < 0 || column >= grid->azimuths || row < 0 || row >= grid->elevations) {
            break;
        }
        int other = column * grid->elevations + row;
        if (region_phase2(&self->model.scan, aperture,
                          vec3_plus(direction_at(self, other), -1, u)) >
            square(SURROUNDINGS_PHASE)) {
            return evidence_in_run(self, search, other, run);
        }
    }
    return INFINITY;
}

/* Noise that favours some directions gives evidence for all of them. A source stands out from at
 * least one side along each axis, by as much again. */
static bool stands_out_of_surroundings(const band_state *self, const evidence_search *search,
                                       int cell, bin_run run) {
    for (int axis = 0; axis < 2; axis++) {
        float lower = at_most(evidence_beside(self, search, cell, run, -1 + axis, -axis),
                              evidence_beside(self, search, cell, run, 1 - axis, axis));
        if (isfinite(lower) && run.sum - 2 * lower < search->threshold) {
            return false;
        }
    }
    return true;
}

/* How many of a run's bins its evidence comes from. A run can bridge the gaps between tonals. */
static float speaking_bins(const band_state *self, const evidence_search *search, int cell,
                           bin_run run) {
    float sum = 0;
    float squares = 0;
    for (int bin = run.first; bin < run.end; bin++) {
        float evidence = at_least(search->evidence[(size_t)bin * self->request.stride + cell], 0);
        sum += evidence;
        squares += square(evidence);
    }
    return square(sum) / squares;
}

static float middle_aperture(const band_state *self, bin_run run) {
    return self->frames[(run.first + run.end) / 2].aperture;
}

/* The evidence in another cell, averaged over the bins of a run as they speak for its own. */
static float evidence_along_with(const band_state *self, const evidence_search *search, int cell,
                                 bin_run run, int other) {
    float sum = 0;
    float weights = 0;
    for (int bin = run.first; bin < run.end; bin++) {
        const float *evidence = search->evidence + (size_t)bin * self->request.stride;
        sum += at_least(evidence[cell], 0) * evidence[other];
        weights += at_least(evidence[cell], 0);
    }
    return sum / weights;
}

/* Ambient noise comes as much from the opposite side, which a source does not. */
static bool is_matched_opposite(const band_state *self, const evidence_search *search, int cell,
                                bin_run run) {
    vec3 u = direction_at(self, cell);
    vec3 opposite = vec3_plus(vec3_of(0, 0, 0), -1, u);
    if (band_phase2(self, opposite, u) < square(SURROUNDINGS_PHASE)) {
        return false;
    }
    for (int other = 0; other < grid_cells(&self->request.grid); other++) {
        if (search->best[other] > at_least(OPPOSITE_SHARE * run.sum, search->threshold / 2) &&
            band_phase2(self, opposite, direction_at(self, other)) < square(OPPOSITE_PHASE) &&
            evidence_along_with(self, search, cell, run, other) > UNOPPOSED_EVIDENCE_PER_BIN) {
            return true;
        }
    }
    return false;
}

static float share_of_bins(const band_state *self, const evidence_search *search, bin_run run,
                           noise_flag flag) {
    return evidence_in_run(self, search, noise_flag_at(&self->request, flag), run) /
           (float)(run.end - run.first);
}

static bool may_be_ambient(const band_state *self, const evidence_search *search, int cell,
                           bin_run run) {
    float ambient_share = share_of_bins(self, search, run, HOLDS_AMBIENT);
    float share_of_band =
        share_of_bins(self, search, (bin_run){.end = self->request.bins}, HOLDS_AMBIENT);
    if (run.sum <
        search->threshold * (1 + AMBIENT_MARGIN * at_least(ambient_share, share_of_band))) {
        return true;
    }
    bool is_narrow = scans_both(&self->model.scan) && region_has_height(&self->model.scan) &&
                     middle_aperture(self, run) < FEW_BEAMS_APERTURE && 2 * ambient_share > 1 &&
                     share_of_bins(self, search, run, HOLDS_UNKNOWN_FIELD) > UNKNOWN_FIELD_SHARE;
    return run.sum <
               PLAIN_EVIDENCE_PER_BIN * (float)(run.end - run.first) + 2 * search->threshold &&
           (is_narrow || is_matched_opposite(self, search, cell, run));
}

/* The bins take out the first order of a strong source's smear, and a trace is left beside it. */
static bool may_be_smear(const band_state *self, const evidence_search *search, int cell,
                         bin_run run) {
    vec3 u = direction_at(self, cell);
    float smear = (float)self->model.size * square(TWO_PI * self->batch->band.aperture_per_bin) *
                  BIN_VARIANCE;
    float nearest2 = INFINITY;
    for (int source = 0; source < self->request.count; source++) {
        const band_source *strong = &self->fitted[source];
        if ((self->members[(run.first + run.end) / 2] >> source & 1U) != 0 &&
            smear * strong->power > VISIBLE_SMEAR * self->noise) {
            nearest2 = at_most(region_phase2(&self->model.scan, middle_aperture(self, run),
                                             vec3_plus(u, -1, strong->direction)),
                               nearest2);
        }
    }
    float bins = nearest2 < square(CLOSE_SMEAR_PHASE) ? (float)(run.end - run.first)
                                                      : speaking_bins(self, search, cell, run);
    return nearest2 < square(SMEAR_PHASE) && run.sum < EVIDENCE_PER_BIN_IN_SMEAR * bins;
}

bool evidence_is_a_source(const band_state *self, const evidence_search *search, int cell) {
    bin_run run = best_run(self, search, cell);
    return stands_out_of_surroundings(self, search, cell, run) &&
           !may_be_ambient(self, search, cell, run) && !may_be_smear(self, search, cell, run);
}
