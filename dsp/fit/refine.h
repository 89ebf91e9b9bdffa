/* Weighted subspace fitting (Viberg, Ottersten and Kailath, 1991): Gauss-Newton steps on
 *
 *     cost = sum over the eigenvectors of weight * residual
 *
 * in all the angles together. The steps lie in the sphere's tangent planes, where the pole and the
 * seam are ordinary places. The scan's edges do not hold them back. */
#ifndef DSP_FIT_REFINE_H
#define DSP_FIT_REFINE_H

#include "dsp/fit/projection.h"
#include "dsp/fit/variance.h"

/* The cost is a log-likelihood, so a step that gains less moves no angle by over a third of its
 * sigma. That last step is taken unchecked. */
#define SETTLED_GAIN 0.05F
/* So is a step that gains more, but is too short for the model's curvature to matter. */
#define SHORT_STEP_GAIN 2.0F
#define SHORT_STEP_PHASE 0.02F
/* The steering vector is about linear for this much rms phase, and the sphere for this angle. */
#define LONGEST_STEP_PHASE 0.6F
#define LONGEST_STEP_RADIANS 0.25F
/* Keeps float's rounding from making the normal matrix singular. */
#define NORMAL_RIDGE 1e-6F
enum { MOST_STEPS = 30 };
/* A step that fails is cut to a quarter, down to this share. */
#define SHORTEST_SHARE 0.05F

/* The sum over the eigenvectors of weight * conj(a source's amplitude) * a row of the Gram matrix.
 */
TEAM complex32 weighted_product(const fit_state *self, int source, int row) {
    const projection *fit = &self->projected;
    complex32 sum = complex_of(0, 0);
    FOR_ROLLED (k, self->target.rank) {
        sum = complex_add_dot(sum, complex_scaled(amplitude_of(fit, source, k), self->weights[k]),
                              amplitude_of(fit, row, k));
    }
    return sum;
}

TEAM float longest_step(const scan_region *scan, float aperture, vec3 tangent) {
    float phase2 = region_phase2(scan, aperture, tangent);
    return at_most(LONGEST_STEP_PHASE * reciprocal_root(at_least(phase2, 1e-20F)),
                   LONGEST_STEP_RADIANS);
}

/* What is added to an angle's curvature. Near the plane or the line of the array the slopes vanish,
 * and the sphere's own bend takes over: it limits the step, and the error too. */
TEAM float extra_curvature(const scan_region *scan, float aperture, const source_model *model,
                           int angle, float information, float gradient) {
    vec3 u = model->directions[angle / free_angles(scan)];
    vec3 tangent = tangent_of(scan, model, angle);
    float height = vec3_dot(u, scan->mirror);
    float rise = vec3_dot(tangent, scan->mirror);
    float toward_mirror = fabsf(height) > 1e-6F ? -gradient * rise / height : 0;
    /* An error e in the angle moves the phases by e^2 / 2 there, which gives the factor. */
    float bend =
        0.88F * square(rise) * sqrtf(information * at_least(region_phase2(scan, aperture, u), 0));
    float levenberg = fabsf(gradient) / (2 * longest_step(scan, aperture, tangent));
    return at_least(toward_mirror, 0) + bend + levenberg;
}

/* The weight of a source's own part in the eigenvectors. */
TEAM float information_of(const fit_state *self, int source) {
    return weighted_product(self, source, source).re * own_share(&self->projected, source);
}

/* Writes the Gauss-Newton matrix, with the gradient as its last column. One that `is_whole`, and
 * not one bin's part of a sum, gets its extra curvature. */
TEAM void write_normal(fit_state *self, const source_model *model, bool is_whole) {
    const projection *fit = &self->projected;
    int angles = fit->angles;
    int per_source = scans_both(&self->model->scan); /* as a shift */
    float per_row = 1 / (float)angles;
    FOR_CREW (entry, angles * angles) {
        int i = (int)(((float)entry + 0.5F) * per_row);
        int k = entry - i * angles;
        complex32 slopes = matrix_entry(&fit->gram, fit->sources + i, fit->sources + k);
        complex32 amplitudes = weighted_product(self, i >> per_source, k >> per_source);
        float value = slopes.re * amplitudes.re - slopes.im * amplitudes.im;
        if (i == k) {
            float gradient = self->gradient[i] =
                weighted_product(self, i >> per_source, fit->sources + i).re;
            value = at_least(value, 0) * (1 + NORMAL_RIDGE) +
                    (is_whole ? extra_curvature(&self->model->scan, self->array.aperture, model, i,
                                                information_of(self, i >> per_source), gradient)
                              : 0);
            matrix_set(&fit->normal, i, angles, complex_of(gradient, 0));
        }
        matrix_set(&fit->normal, i, k, complex_of(value, 0));
    }
}

/* Leaves the step in `steps`, and the angles' covariance, doubled, in the normal matrix. Returns
 * whether the step is the last. */
CREW bool solve_step(fit_state *self, const source_model *model) {
    const small_matrix normal = self->projected.normal;
    int angles = normal.rows;
    fit_weigh(self, model);
    write_normal(self, model, true);
    matrix_sweep(normal, angles, 1e-20F);
    float gain = 0;
    float longest = 0;
    FOR_ROLLED (i, angles) {
        float step = matrix_row(&normal, i)[angles];
        gain += step * self->gradient[i];
        longest = at_least(fabsf(step), longest);
    }
    FOR_CREW (i, angles) {
        self->steps[i] =
            clamp(matrix_row(&normal, i)[angles], -LONGEST_STEP_RADIANS, LONGEST_STEP_RADIANS);
    }
    /* Close sources make the cost a narrow valley, which curves within a shorter step. */
    float share = least_own_share(&self->projected);
    bool is_short = TWO_PI * self->array.aperture * longest < SHORT_STEP_PHASE * share;
    return !(gain > (is_short ? SHORT_STEP_GAIN : SETTLED_GAIN));
}

/* `to` may be `from`. */
TEAM void take_step(const fit_state *self, const source_model *from, float share,
                    source_model *to) {
    const scan_region *scan = &self->model->scan;
    int count = from->count;
    crew_sync();
    FOR_CREW (source, count) {
        vec3 u = from->directions[source];
        tangents along = region_tangents(scan, u);
        const float *steps = self->steps + free_angles(scan) * source;
        vec3 step = vec3_plus(vec3_scaled(along.first, steps[0]), scans_both(scan) ? steps[1] : 0,
                              along.second);
        to->directions[source] = region_move(scan, u, vec3_scaled(step, share));
    }
    if (crew_leads()) {
        to->count = count;
    }
    crew_sync();
}

TEAM float weighted_cost(const fit_state *self, const source_model *model) {
    float cost = 0;
    FOR_ROLLED (k, self->target.rank) {
        cost += self->weights[k] * model->residuals[k];
    }
    return cost;
}

/* Projects `current` where it stands, and solves for its next step. */
TEAM void fit_evaluate(fit_state *self) {
    fit_project(self, self->current);
    solve_step(self, self->current);
}

/* Refines `current`. Afterwards `projected` is that of its last point but one. Each function is
 * called in one place, so that a GPU's instruction cache holds the loop. */
CREW void fit_refine(fit_state *self) {
    source_model *tried = self->current;
    source_model *spare = self->trial;
    float share = 1;
    bool has_given_up = false;
    for (int steps = 0;; steps++) {
        fit_project(self, tried);
        bool is_last = false;
        if (tried == self->current ||
            weighted_cost(self, tried) < weighted_cost(self, self->current)) {
            spare = tried == self->current ? spare : self->current;
            self->current = tried;
            self->trial = spare;
            crew_sync();
            is_last = solve_step(self, tried);
            share = 1;
            if (!is_last && (has_given_up || steps >= MOST_STEPS)) {
                return;
            }
        } else {
            share /= 4;
            has_given_up = share < SHORTEST_SHARE;
        }
        tried = is_last || has_given_up ? self->current : spare;
        take_step(self, self->current, has_given_up ? 0 : share, tried);
        if (is_last) {
            return;
        }
    }
}

#endif
