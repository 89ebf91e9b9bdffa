/* The test that counts the sources. The chosen model is the largest that beats each smaller one.
 * It does so if chance would give its added sources in under FALSE_ALARM of all frames, by either
 * of two measures: how much of the residual they take, or the eigenvalues that they explain.
 *
 * The residual's own level is the yardstick of the first, so it holds on a rough array, and for
 * noise of any bandwidth. Noise that is alike on all channels has eigenvectors that point anywhere,
 * and what q more steering vectors leave of such a residual is a beta variate. */
#ifndef DSP_FIT_COUNT_H
#define DSP_FIT_COUNT_H

#include "dsp/fit/projection.h"
#include "dsp/fit/variance.h"
#include "dsp/subspace/harmonics.h"

#define FALSE_ALARM 2e-3F

/* An array's errors have patterns, such as coupling's, that put much of them into one false echo.
 * So an echo has to take this many times the errors that are left, unless it has a share of the
 * eigenvector that no pattern reaches. Both are lower in a short frame, whose residual is mostly
 * noise. They are what coupling of up to -12 dB between neighbours calls for. */
#define ECHO_OVER_ERRORS 8.0F
#define STRONGEST_PATTERN 0.2F
#define ECHO_OVER_SHORT_RESIDUAL 4.0F
#define STRONGEST_SHORT_PATTERN 0.04F
/* Two steering vectors with less than this share of their own can mimic a taper of the gains. It
 * takes an eigenvalue for each to tell them from that. */
#define LEAST_ECHO_SHARE 0.2F
/* With less than this, about a 200th of a beam apart, they are one source. */
#define LEAST_RESOLVED_SHARE 1e-4F

/* A strong eigenvalue is above distortion, and this many times as far above the noise as chance
 * would lift it. */
#define STRONG_OVER_NOISE_EDGE 5.0F
/* A weaker eigenvector has to fit within this factor of the strongest one's residual. */
#define MISFIT_SPREAD 4.0F
/* A source explains at least this much of an eigenvector, even with errors of 4 dB and 45 degrees.
 */
#define LOOSEST_FIT 0.4F
/* On a large array, less is still many times what a random direction takes, down to the share that
 * a faint star has beside the glow of the sky. */
#define LOOSEST_FIT_OVER_RANDOM 9.0F
#define LOOSEST_FIT_ON_LARGE_ARRAY 0.2F
/* Where its echoes take the rest, it still fits better than chance does in most frames. */
#define LOOSEST_CHANCE 0.2F

/* How many independent tries a scan has at noise, by Rice's formula for its peaks. */
TEAM float scan_looks(const scan_region *scan, const search_grid *grid) {
    return 1 + (float)grid_cells(grid) * (scans_both(scan) ? grid->loss : 2 * sqrtf(grid->loss));
}

/* The logarithm of the chance that a beta variate lies below x: Chernoff's bound, with the
 * correction of Bahadur and Rao (1960) in the tail. */
TEAM float log_beta_tail(float x, float a, float b) {
    float below_mean = a - x * (a + b);
    if (!(a > 0 && below_mean > 0)) {
        return 0;
    }
    float chernoff = a * logf(x * (a + b) / a) + b * logf((1 - x) * (a + b) / b);
    return chernoff + logf(at_most(sqrtf(a * b / (TWO_PI * (a + b))) / below_mean, 1));
}

/* What the larger model leaves of the smaller one's `k`th residual; 1 if it may be a pattern. */
TEAM float residual_ratio(const fit_state *self, const source_model *larger,
                          const source_model *smaller, int k) {
    float left = larger->residuals[k];
    float taken = (smaller->residuals[k] - left) / (float)(larger->count - smaller->count);
    float errors =
        left - residual_freedom(self, larger->count) * sampling_variance(self, larger, k);
    float pattern = self->target.knows_noise
                        ? at_most(ECHO_OVER_ERRORS * errors, STRONGEST_PATTERN)
                        : at_most(ECHO_OVER_SHORT_RESIDUAL * left, STRONGEST_SHORT_PATTERN);
    return taken > at_least(pattern, 0)
               ? (left + LEAST_RESIDUAL) / (smaller->residuals[k] + LEAST_RESIDUAL)
               : 1;
}

/* q more sources can explain q independent vectors, so the q best ratios are the evidence. */
TEAM float log_chance_in_vectors(const fit_state *self, const source_model *larger,
                                 const source_model *smaller) {
    int rank = self->target.rank;
    int added = larger->count - smaller->count;
    int used = min_int(added, rank);
    float sum = 0;
    float choices = 0;
    FOR_EACH (k, rank) {
        float ratio = residual_ratio(self, larger, smaller, k);
        int better = 0;
        FOR_ROLLED (other, used < rank ? rank : 0) {
            float rival = residual_ratio(self, larger, smaller, other);
            better += rival < ratio || (rival == ratio && other < k);
        }
        sum += better < used ? logf(ratio) : 0;
        choices += k < used ? logf((float)(rank - k) / (float)(k + 1)) : 0;
    }
    float angles = (float)free_angles(&self->model->scan) *
                   at_least((float)(larger->count * used) / (float)rank, (float)added);
    float freedom = (float)(used * (self->in.signal->live - larger->count)) - angles / 2;
    return team_sum(choices) +
           log_beta_tail(expf(team_sum(sum) / (float)used), freedom, (float)(used * added));
}

/* A source can also be spread over many eigenvectors. Then the depth of its null is the evidence.
 */
TEAM float log_chance_in_subspace(const fit_state *self, const source_model *larger,
                                  const source_model *smaller) {
    int rank = self->target.rank;
    float added = (float)(larger->count - smaller->count);
    float taken = 0;
    FOR_ROLLED (k, rank) {
        taken += (smaller->residuals[k] - larger->residuals[k]) / added;
    }
    float freedom = (float)(self->in.signal->live - larger->count + 1 - rank) -
                    (float)free_angles(&self->model->scan) / 2;
    bool telling = taken > STRONGEST_PATTERN && larger->count <= rank;
    return telling ? log_beta_tail(at_least(1 - taken, LEAST_RESIDUAL), added * freedom,
                                   added * (float)rank)
                   : 0;
}

/* The logarithm of the chance that a scan with so many looks finds sources that fit as well. */
CREW float log_chance_of_fit(const fit_state *self, const source_model *larger,
                             const source_model *smaller, float looks) {
    float chance = at_most(log_chance_in_vectors(self, larger, smaller),
                           log_chance_in_subspace(self, larger, smaller));
    /* The order of the added sources makes no difference. */
    FOR_ROLLED (source, larger->count - smaller->count) {
        chance += logf(looks / (float)(source + 1));
    }
    return chance;
}

/* An eigenvalue's height above the noise, as a multiple of the most that chance gives. */
TEAM float height_over_chance(const fit_state *self, int k) {
    const subspace *signal = self->in.signal;
    float level = noise_under(signal, self->model, signal->detected, signal->snapshots);
    return (self->target.values[k] / level - 1) /
           (noise_edge(self->model, signal->live, k + 1, signal->snapshots) - 1);
}

TEAM bool stands_far_above_noise(const fit_state *self, int k) {
    return height_over_chance(self, k) > STRONG_OVER_NOISE_EDGE;
}

/* Whether a model explains an eigenvector: however loosely if it is strong, and otherwise about as
 * well as the array lets the first one fit. */
TEAM bool explains_vector(const fit_state *self, const source_model *model, int k) {
    float value = self->target.values[k];
    float noise = residual_freedom(self, model->count) * sampling_variance(self, model, k);
    return (value > STRONGEST_DISTORTION * self->target.values[0] &&
            stands_far_above_noise(self, k)) ||
           model->residuals[k] <=
               at_least(noise + at_most(MISFIT_SPREAD * model->residuals[0], LARGEST_ARRAY_ERROR),
                        at_most(residual_from_noise(self, model, k), LARGEST_ARRAY_ERROR));
}

/* Whether there is a trusted eigenvalue left for each added source, and how many of their
 * eigenvectors' worth those take. */
TEAM bool has_own_eigenvalues(const fit_state *self, const source_model *larger,
                              const source_model *smaller, float *taken) {
    int explained = 0;
    float before = 0;
    *taken = 0;
    FOR_ROLLED (k, self->trusted) {
        explained += explains_vector(self, larger, k);
        before += 1 - smaller->residuals[k];
        *taken += smaller->residuals[k] - larger->residuals[k];
    }
    int used = min_int(smaller->count, (int)(before + 1 - LOOSEST_FIT));
    return explained - used >= larger->count - smaller->count;
}

CREW bool model_beats(const fit_state *self, const source_model *larger,
                      const source_model *smaller, float looks) {
    float taken;
    bool has_eigenvalues = has_own_eigenvalues(self, larger, smaller, &taken);
    float loosest = clamp(LOOSEST_FIT_OVER_RANDOM / (float)self->in.signal->live,
                          LOOSEST_FIT_ON_LARGE_ARRAY, LOOSEST_FIT);
    return (has_eigenvalues && taken > loosest * (float)(larger->count - smaller->count)) ||
           log_chance_of_fit(self, larger, smaller, looks) <
               logf(has_eigenvalues ? LOOSEST_CHANCE : FALSE_ALARM);
}

/* The quick answer: a source for each eigenvalue, and only noise beside them. */
TEAM bool model_is_complete(const fit_state *self, const source_model *model) {
    int rank = self->target.rank;
    return self->target.knows_noise && model->count == rank && self->in.signal->clear >= rank &&
           leaves_only_noise(self, model);
}

#endif
