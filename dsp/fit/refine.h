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
/* The steering vector is about linear for this much rms phase, and the sphere for this angle. */
#define LONGEST_STEP_PHASE 0.6F
#define LONGEST_STEP_RADIANS 0.25F
/* Keeps float's rounding from making the normal matrix singular. */
#define NORMAL_RIDGE 1e-6F
enum { MOST_STEPS = 30, MOST_SHORTENINGS = 3 };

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

TEAM float longest_step(const fit_state *self, vec3 tangent) {
    float phase2 = region_phase2(&self->model.scan, self->array.aperture, tangent);
    return at_most(LONGEST_STEP_PHASE * reciprocal_root(at_least(phase2, 1e-20F)),
                   LONGEST_STEP_RADIANS);
}

/* What is added to an angle's curvature. Near the plane or the line of the array the slopes vanish,
 * and the sphere's own bend takes over: it limits the step, and the error too. */
TEAM float extra_curvature(const fit_state *self, const source_model *model, int angle,
                           float gradient) {
    const scan_region *scan = &self->model.scan;
    int source = angle / free_angles(scan);
    vec3 u = model->directions[source];
    vec3 tangent = tangent_of(scan, model, angle);
    float height = vec3_dot(u, scan->mirror);
    float rise = vec3_dot(tangent, scan->mirror);
    float toward_mirror = fabsf(height) > 1e-6F ? -gradient * rise / height : 0;
    /* An error e in the angle moves the phases by e^2 / 2 there, which gives the factor. */
    float information =
        weighted_product(self, source, source).re * own_share(&self->projected, source);
    float bend = 0.88F * square(rise) *
                 sqrtf(information * at_least(region_phase2(scan, self->array.aperture, u), 0));
    float levenberg = fabsf(gradient) / (2 * longest_step(self, tangent));
    return at_least(toward_mirror, 0) + bend + levenberg;
}

/* Leaves the step in `steps`, and the angles' covariance, doubled, in the normal matrix. Returns
 * what the step should gain. */
CREW float solve_step(fit_state *self, const source_model *model) {
    const projection *fit = &self->projected;
    int angles = fit->angles;
    int per_source = scans_both(&self->model.scan); /* as a shift */
    fit_weigh(self, model);
    FOR_CREW (entry, angles * angles) {
        int i = entry / angles;
        int k = entry - i * angles;
        complex32 slopes = matrix_entry(&fit->gram, fit->sources + i, fit->sources + k);
        complex32 amplitudes = weighted_product(self, i >> per_source, k >> per_source);
        float value = slopes.re * amplitudes.re - slopes.im * amplitudes.im;
        if (i == k) {
            float gradient = self->gradient[i] =
                weighted_product(self, i >> per_source, fit->sources + i).re;
            value =
                at_least(value, 0) * (1 + NORMAL_RIDGE) + extra_curvature(self, model, i, gradient);
            matrix_set(&fit->normal, i, angles, complex_of(gradient, 0));
        }
        matrix_set(&fit->normal, i, k, complex_of(value, 0));
    }
    matrix_sweep(fit->normal, angles, 1e-20F);
    float gain = 0;
    FOR_ROLLED (i, angles) {
        gain += matrix_entry(&fit->normal, i, angles).re * self->gradient[i];
    }
    FOR_CREW (i, angles) {
        self->steps[i] = clamp(matrix_entry(&fit->normal, i, angles).re, -LONGEST_STEP_RADIANS,
                               LONGEST_STEP_RADIANS);
    }
    crew_sync();
    return gain;
}

/* `to` may be `from`. */
TEAM void take_step(const fit_state *self, const source_model *from, float share,
                    source_model *to) {
    const scan_region *scan = &self->model.scan;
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

/* Takes the step, or a part of it, if that lowers the cost. */
TEAM bool step_downhill(fit_state *self) {
    float share = 1;
    FOR_ROLLED (shortened, MOST_SHORTENINGS) {
        take_step(self, &self->current, share, &self->trial);
        fit_project(self, &self->trial);
        if (weighted_cost(self, &self->trial) < weighted_cost(self, &self->current)) {
            model_copy(&self->current, &self->trial);
            return true;
        }
        share /= 4;
    }
    return false;
}

/* Projects `current` where it stands, and solves for its next step. Returns that step's gain. */
TEAM float fit_evaluate(fit_state *self) {
    fit_project(self, &self->current);
    return solve_step(self, &self->current);
}

/* Refines `current`. Afterwards `projected` is that of its last point but one. */
CREW void fit_refine(fit_state *self) {
    float gain = fit_evaluate(self);
    for (int steps = 0; gain > SETTLED_GAIN; steps++) {
        if (steps == MOST_STEPS || !step_downhill(self)) {
            fit_evaluate(self);
            return;
        }
        gain = solve_step(self, &self->current);
    }
    take_step(self, &self->current, 1, &self->current);
}

#endif
