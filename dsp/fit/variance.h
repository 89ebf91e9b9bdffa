/* How far each eigenvector lies from the true steering vectors' span. Noise gives each of its
 * entries the variance
 *
 *     noise value / (snapshots (value - noise)^2)
 *
 * (Viberg, Ottersten and Kailath, 1991), and the array's errors add to that (Viberg and
 * Swindlehurst, 1994). Those are measured by what a model leaves beyond the noise, for each
 * eigenvector on its own, so that one that is no plane wave does not spoil the others. */
#ifndef DSP_FIT_VARIANCE_H
#define DSP_FIT_VARIANCE_H

#include "dsp/fit/state.h"
#include "dsp/subspace/edge.h"

/* No array is known to better than 60 dB, so nothing is sought in a smaller residual. */
#define LEAST_RESIDUAL 1e-6F
/* Float's rounding leaves about this much of a vector. */
#define ROUNDING_RESIDUAL 1e-12F
/* A residual shows errors of the array once it is this many deviations above the noise's. */
#define ERROR_DEVIATIONS 2.0F
/* A residual above this is no error of the array: it takes 3 dB and 25 degrees to get there. */
#define LARGEST_ARRAY_ERROR 0.25F
/* A few residuals can be small by luck, so each has at least this share of the others' errors. */
#define SHARED_ERROR 0.5F

/* The complex degrees of freedom in each of a model's residuals. */
TEAM float residual_freedom(const fit_state *self, int sources) {
    float angles = (float)(free_angles(&self->model->scan) * sources);
    return at_least(
        (float)(self->in.signal->live - sources) - angles / (2 * (float)self->target.rank), 0.5F);
}

/* One noise eigenvalue, if all that the model leaves is noise. */
TEAM float noise_left_by(const fit_state *self, const source_model *model) {
    float left = subspace_tail(self->in.signal, self->target.rank);
    FOR_ROLLED (k, self->target.rank) {
        left += self->target.values[k] * model->residuals[k];
    }
    return left / residual_freedom(self, model->count);
}

TEAM float sampling_variance(const fit_state *self, const source_model *model, int k) {
    const subspace *signal = self->in.signal;
    float value = at_least(self->target.values[k], 1e-9F);
    float variance = self->target.knows_noise
                         ? signal->noise * value / square(signal_power(signal, k))
                         : noise_left_by(self, model) / value;
    /* Distortion is no noise, and leans on the eigenvector however long the frame is. */
    float leaning = square(signal->distortion / value) / (float)signal->live;
    return clamp(variance / signal->snapshots + leaning, ROUNDING_RESIDUAL,
                 1 / (float)signal->live);
}

/* The variance that a residual shows beyond the noise's, shrunk to 0 where chance explains it. */
TEAM float error_variance(float residual, float sampling, float freedom) {
    float excess = residual / freedom - sampling;
    float by_chance2 = square(ERROR_DEVIATIONS * sampling) / freedom;
    return excess > 0 ? at_least(excess - by_chance2 / excess, 0) : 0;
}

/* Faint sources share their eigenvectors with whatever else is faint, and that is the error.
 * Weights by power make the fit one of deterministic maximum likelihood. */
TEAM float weight_by_power(const fit_state *self, const source_model *model, int k) {
    float power = 0;
    float errors = 0;
    FOR_ROLLED (other, self->target.rank) {
        power += signal_power(self->in.signal, other);
        errors += square(signal_power(self->in.signal, other)) * model->residuals[other];
    }
    return signal_power(self->in.signal, k) * power * residual_freedom(self, model->count) / errors;
}

/* Sets `sampling` and `weights` for a model that has been projected. */
TEAM void fit_weigh(fit_state *self, const source_model *model) {
    int rank = self->target.rank;
    float freedom = residual_freedom(self, model->count);
    FOR_CREW (k, rank) {
        self->sampling[k] = sampling_variance(self, model, k);
    }
    crew_sync();
    FOR_CREW (k, rank) {
        float errors = 0;
        float explained = 0;
        FOR_ROLLED (other, rank) {
            float residual = model->residuals[other];
            float share = residual < LARGEST_ARRAY_ERROR ? self->target.values[other] : 0;
            errors += share * error_variance(residual, self->sampling[other], freedom);
            explained += share;
        }
        float own = error_variance(model->residuals[k], self->sampling[k], freedom);
        self->weights[k] =
            self->target.is_faint
                ? weight_by_power(self, model, k)
                : 1 / (self->sampling[k] + at_least(SHARED_ERROR * errors / explained, own));
    }
    crew_sync();
}

/* The most that noise leaves of an eigenvector, in all but about one frame in a million. That is
 * also too little to hide a source that would pass the test. */
TEAM float residual_from_noise(const fit_state *self, const source_model *model, int k) {
    float freedom = (float)(self->in.signal->live - model->count);
    float quantile = freedom + 4.5F * sqrtf(freedom) + 7;
    return LEAST_RESIDUAL +
           (self->target.knows_noise ? quantile * sampling_variance(self, model, k) : 0);
}

TEAM bool leaves_only_noise(const fit_state *self, const source_model *model) {
    bool only_noise = true;
    FOR_ROLLED (k, self->target.rank) {
        only_noise &= model->residuals[k] <= residual_from_noise(self, model, k);
    }
    return only_noise;
}

#endif
