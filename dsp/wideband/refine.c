/* The Gauss-Newton steps of dsp/fit/refine.h, on the sum of the bins' costs. */
#include "dsp/fit/refine.h"
#include "dsp/wideband/state.h"

#include <lapacke.h>

enum { MOST_BAND_STEPS = 20, MOST_ANGLES = 2 * MAX_SOURCES };
/* The bins share noise and the weights move with each step, so it pays to stop sooner. */
#define SETTLED_BAND_GAIN 0.25
/* The bins have summed the matrix in float. The first of these that keeps it positive is used. */
static const double DAMPINGS[] = {1e-4, 1e-2, 1};
/* Noise alone gives each of a bin's eigenvectors an information of 1. A source is credited with at
 * least this share of what it shows. */
#define LEAST_SOURCE_INFORMATION 0.1

typedef struct {
    double information, information2, from_errors, from_noise, null;
} source_sums;

typedef struct {
    int angles;
    double normal[MOST_ANGLES * MOST_ANGLES], gradient[MOST_ANGLES];
    source_sums sources[MAX_SOURCES];
} band_sums;

static void add_member(band_state *self, const bin_report *bin, const member_report *member,
                       int source, source_sums *sums) {
    const band_layout *band = &self->batch->band;
    double place = ((double)bin->aperture - band->zero_aperture) / band->aperture_per_bin;
    band_source *fitted = &self->fitted[source];
    fitted->power += member->power;
    fitted->place += member->power * place;
    fitted->place2 += member->power * place * place;
    sums->information += member->information;
    sums->information2 += (double)member->information * member->information;
    sums->from_errors += member->from_errors;
    sums->from_noise += bin->vectors;
    sums->null += member->information * member->null;
}

static void add_bin(band_state *self, bin_members members, const float *answer, band_sums *sums) {
    int free = free_angles(&self->model.scan);
    const bin_report *bin = (const bin_report *)answer;
    const member_report *reports = (const member_report *)(bin + 1);
    int places[MOST_ANGLES];
    int angles = 0;
    self->noise += bin->noise > 0 ? bin->noise : 0;
    for (int source = 0; source < self->request.count && bin->vectors > 0; source++) {
        if ((members >> source & 1U) != 0) {
            add_member(self, bin, reports++, source, &sums->sources[source]);
            for (int axis = 0; axis < free; axis++) {
                places[angles++] = free * source + axis;
            }
        }
    }
    const float *row = (const float *)reports;
    for (int i = 0; i < angles; i++, row += angles + 1) {
        for (int k = 0; k < angles; k++) {
            sums->normal[places[i] * sums->angles + places[k]] += row[k];
        }
        sums->gradient[places[i]] += row[angles];
    }
}

static bool sum_bins(band_state *self, band_sums *sums) {
    bin_request *request = &self->request;
    int most = 0;
    for (int bin = 0; bin < request->bins; bin++) {
        most = max_int(count_bits((uint32_t)self->members[bin]), most);
    }
    request->scans = false;
    request->stride = step_answer_floats(&self->model.scan, most);
    const float *answers =
        self->bins->ask(self->bins->context, request, self->members, self->error);
    sums->angles = free_angles(&self->model.scan) * request->count;
    memset(sums->normal, 0, sizeof *sums->normal * sums->angles * sums->angles);
    memset(sums->gradient, 0, sizeof sums->gradient);
    memset(sums->sources, 0, sizeof sums->sources);
    memset(self->fitted, 0, sizeof self->fitted);
    self->noise = 0;
    for (int bin = 0; answers != NULL && bin < request->bins; bin++) {
        add_bin(self, self->members[bin], answers + (size_t)bin * request->stride, sums);
    }
    return answers != NULL;
}

/* Leaves the inverse in `normal`. Both it and the steps are 0 where the matrix is singular. */
static void invert_sums(band_sums *sums, double *steps) {
    int angles = sums->angles;
    size_t bytes = sizeof *sums->normal * angles * angles;
    double inverse[MOST_ANGLES * MOST_ANGLES];
    for (size_t tried = 0; tried < sizeof DAMPINGS / sizeof *DAMPINGS; tried++) {
        memcpy(inverse, sums->normal, bytes);
        for (int i = 0; i < angles; i++) {
            inverse[i * (angles + 1)] *= 1 + DAMPINGS[tried];
            steps[i] = sums->gradient[i];
        }
        if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', angles, 1, inverse, angles, steps, angles) ==
                0 &&
            LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', angles, inverse, angles) == 0) {
            memcpy(sums->normal, inverse, bytes);
            return;
        }
    }
    memset(sums->normal, 0, bytes);
    memset(steps, 0, sizeof *steps * angles);
}

/* Returns the steps' gain. */
static double solve_sums(const band_state *self, band_sums *sums, double *steps) {
    int angles = sums->angles;
    source_model model = {.count = self->request.count};
    memcpy(model.directions, self->request.directions, sizeof model.directions);
    for (int i = 0; i < angles; i++) {
        float information = (float)sums->sources[i / free_angles(&self->model.scan)].information;
        sums->normal[i * (angles + 1)] +=
            1e-9 + extra_curvature(&self->model.scan, self->request.top_aperture, &model, i,
                                   information, (float)sums->gradient[i]);
    }
    invert_sums(sums, steps);
    double gain = 0;
    for (int i = 0; i < angles; i++) {
        gain += steps[i] * sums->gradient[i];
    }
    return gain;
}

/* How many times the fit's curvature understates a variance. Noise adds to the curvature of a faint
 * source, and the array's errors are the same in all bins, so more bins do not lessen them. */
static double variance_factor(const source_sums *sums) {
    double information = fmax(sums->information, 1e-30);
    double own = fmax(1 - sums->from_noise / information, LEAST_SOURCE_INFORMATION);
    double from_errors = pow(fmax(2 * sums->from_errors / information - 1, 0), 2);
    double bins = information * information / fmax(sums->information2, 1e-60);
    return ((1 - from_errors) * fmin(BINS_PER_INDEPENDENT, bins) + from_errors * bins) /
           (own * own);
}

static void move_sources(band_state *self, const band_sums *sums, const double *steps,
                         double share) {
    const scan_region *scan = &self->model.scan;
    int free = free_angles(scan);
    for (int source = 0; source < self->request.count; source++) {
        vec3 u = self->request.directions[source];
        tangents along = region_tangents(scan, u);
        band_source *fitted = &self->fitted[source];
        vec3 step = {0, 0, 0};
        for (int axis = 0; axis < free; axis++) {
            int angle = free * source + axis;
            step = vec3_plus(
                step,
                clamp((float)(share * steps[angle]), -LONGEST_STEP_RADIANS, LONGEST_STEP_RADIANS),
                axis == 0 ? along.first : along.second);
            fitted->variances[axis] = (float)(sums->normal[angle * (sums->angles + 1)] / 2 *
                                              variance_factor(&sums->sources[source]));
        }
        fitted->direction = self->request.directions[source] = region_move(scan, u, step);
        fitted->null = (float)(sums->sources[source].null / sums->sources[source].information);
    }
}

bool band_refine(band_state *self) {
    band_sums sums;
    double steps[MOST_ANGLES] = {0};
    double share = 1;
    for (int taken = 0; taken < MOST_BAND_STEPS; taken++) {
        if (!sum_bins(self, &sums)) {
            return false;
        }
        /* A gradient that points back along the last step shows that it went too far. */
        double onward = 0;
        for (int i = 0; i < sums.angles; i++) {
            onward += steps[i] * sums.gradient[i];
        }
        double gain = sums.angles > 0 ? solve_sums(self, &sums, steps) : 0;
        share = onward < -gain ? share / 2 : fmin(1.5 * share, 1);
        move_sources(self, &sums, steps, share);
        if (!(gain > SETTLED_BAND_GAIN)) {
            break;
        }
    }
    return true;
}
