/* The leading eigenpairs by Lanczos steps with full reorthogonalisation. It stops as soon as the
 * count is settled, which takes a few steps more than there are sources at any array size.
 *
 * The back end supplies the bulk work: for as long as lanczos_step() asks, it sets `product` to the
 * frame's matrix times `operand`. If the subspace is not `solved` then, a library takes over. */
#ifndef DSP_SUBSPACE_LANCZOS_H
#define DSP_SUBSPACE_LANCZOS_H

#include "dsp/subspace/rank.h"
#include "dsp/subspace/tridiagonal.h"

typedef struct {
    float *operand, *product; /* complex vectors */
    float *basis;             /* one for each step */
    float *alphas, *betas;    /* the matrix in that basis: its diagonal, and the entries beside */
    tridiagonal small;
    int steps, next_check, most_steps;
} lanczos;

PORTABLE int lanczos_most_steps(const array_model *model) {
    return min_int(model->size, max_int(48, 2 * model->capacity + 16));
}

/* Enough for subspace_finish() too, which can reuse it. */
PORTABLE int lanczos_scratch_floats(const array_model *model) {
    int steps = lanczos_most_steps(model);
    int own = (steps + 2) * 2 * model->pitch + (2 * steps + 2) * ROW_MULTIPLE +
              2 * round_up(steps + 1, ROW_MULTIPLE);
    return max_int(own, finish_scratch_floats(model));
}

TEAM lanczos lanczos_in(const array_model *model, float *scratch) {
    lanczos self;
    int steps = self.most_steps = lanczos_most_steps(model);
    self.steps = self.next_check = self.small.size = 0;
    self.operand = scratch;
    self.product = self.operand + 2 * model->pitch;
    self.basis = self.product + 2 * model->pitch;
    self.small.diagonal = self.alphas = self.basis + 2 * model->pitch * steps;
    self.small.beside = self.betas = self.alphas + round_up(steps + 1, ROW_MULTIPLE);
    self.small.values = self.betas + round_up(steps + 1, ROW_MULTIPLE);
    self.small.residuals2 = self.small.values + ROW_MULTIPLE;
    self.small.pivots = self.small.residuals2 + ROW_MULTIPLE;
    self.small.vectors = self.small.pivots + steps * ROW_MULTIPLE;
    return self;
}

TEAM float *lanczos_vector(const lanczos *self, const array_model *model, int step) {
    return self->basis + 2 * model->pitch * step;
}

/* After this many steps, no eigenvalue above the noise hides behind `count` others. Each repeated
 * one takes two steps to come out, and the faintest that counts takes about a dozen. */
TEAM int steps_to_be_sure(int count) {
    return 2 * count + 12;
}

/* Solves the small problem, and writes its leading eigenvalues to the subspace. */
TEAM void lanczos_values(lanczos *self, subspace *out, const array_model *model) {
    self->small.size = self->steps;
    int known = min_int(subspace_wanted(out, model), self->steps);
    int solved = tridiagonal_solve(&self->small, known);
    float rest = 0;
    float trace = 0;
    FOR_EACH (k, solved) {
        float value = out->values[k] = self->small.values[k];
        rest += k < known ? 0 : value;
        trace += value;
    }
    /* Where all are at hand, their sum is more exact than what the others leave of the trace. */
    rest = team_sum(rest) + (solved < out->live ? 1 - team_sum(trace) : 0);
    if (team_leads()) {
        out->known = known;
        out->rest = rest;
    }
    team_sync();
}

/* Whether each of the first `count` vectors is a thousand times closer than noise lets it be. */
TEAM bool lanczos_converged(const lanczos *self, const subspace *out, int count) {
    float wander = subspace_tail(out, count) / out->snapshots;
    float open = self->steps < out->live ? self->betas[self->steps] : 0;
    float misses = 0;
    FOR_EACH (k, count) {
        float outside2 = square(open * self->small.vectors[(self->steps - 1) * ROW_MULTIPLE + k]);
        bool close = outside2 <= 1e-6F * out->values[k] * wander + 1e-14F &&
                     self->small.residuals2[k] <= square(1e-4F * out->values[k] + 5e-7F);
        misses += close ? 0.0F : 1.0F;
    }
    return team_sum(misses) == 0;
}

/* Leaves the subspace unsolved if two vectors turn out to be nearly the same. */
TEAM void lanczos_vectors(const lanczos *self, subspace *out, const array_model *model, int count) {
    bool apart = true;
    FOR_ROLLED (k, count) {
        float *vector = subspace_vector(out, model, k);
        FOR_ELEMENTS (i, model) {
            complex_lanes sum = complex_lanes_zero();
            FOR_ROLLED (step, self->steps) {
                sum = lanes_add_scaled(
                    sum, lanes_of(self->small.vectors[step * ROW_MULTIPLE + k]),
                    vector_load(lanczos_vector(self, model, step), model->pitch, i));
            }
            vector_store(vector, model->pitch, i, sum);
        }
        float left = vector_orthonormalise(vector, subspace_vector(out, model, 0), k, model->size,
                                           model->pitch);
        apart &= left > 1e-4F;
    }
    team_sync();
    if (team_leads()) {
        out->solved = apart;
        out->vectors = count;
    }
    team_sync();
}

/* Returns whether more steps are needed. */
TEAM bool lanczos_check(lanczos *self, subspace *out, const array_model *model) {
    lanczos_values(self, out, model);
    int detected =
        model->fixed_count > 0 ? 0 : count_detected(out, model, out->known, out->snapshots);
    int count = vectors_needed(out, model, detected, out->snapshots);
    bool is_given = model->fixed_count > 0 || (float)count >= out->snapshots * model->looks;
    bool nothing_larger =
        is_given && count > 0 && out->values[count - 1] > subspace_tail(out, count);
    bool sure = nothing_larger || self->steps >= min_int(steps_to_be_sure(count), out->live);
    /* A wide band sums over many bins, and is content with vectors that are not converged. */
    bool is_enough =
        model_is_bin(model) && self->steps >= min_int(steps_to_be_sure(detected), self->most_steps);
    if (is_enough || (sure && lanczos_converged(self, out, count))) {
        lanczos_vectors(self, out, model, count);
        return false;
    }
    self->next_check = max_int(self->steps + 2 + self->steps / 4,
                               sure ? 0 : steps_to_be_sure(model_is_bin(model) ? detected : count));
    return self->steps < self->most_steps;
}

/* Turns `product` into what the matrix adds to the basis. Returns its power, or 0 if it is only
 * rounding, which is not orthogonal to the basis even after this. */
TEAM float lanczos_extend(lanczos *self, const subspace *out, const array_model *model) {
    int pitch = model->pitch;
    int step = self->steps++;
    float *next = self->product;
    const float *current = lanczos_vector(self, model, step);
    const float *previous = lanczos_vector(self, model, max_int(step - 1, 0));
    lanes back = lanes_of(-self->betas[step]);
    float unit = 1 / out->scale;
    lanes along = lanes_of(0);
    FOR_ELEMENTS (i, model) {
        lanes weight = lanes_load(subspace_weights(out) + i) * unit;
        complex_lanes value = lanes_add_scaled(lanes_scaled(vector_load(next, pitch, i), weight),
                                               back, vector_load(previous, pitch, i));
        along += lanes_add_dot(complex_lanes_zero(), vector_load(current, pitch, i), value).re;
        vector_store(next, pitch, i, value);
    }
    float alpha = lanes_sum(along);
    vector_subtract(next, complex_of(alpha, 0), current, model->size, pitch);
    float before = vector_power(next, model->size, pitch);
    float power = before - vector_project_off(next, self->basis, self->steps, model->size, pitch);
    power = power > 0.5F * before && power > 1e-20F ? power : 0;
    if (team_leads()) {
        self->alphas[step] = alpha;
        self->betas[step + 1] = sqrtf(power);
    }
    team_sync();
    return power;
}

/* Makes `product`, of this power, the next basis vector and the next operand. With no power, as at
 * the start, it goes on from a scattered vector. */
TEAM void lanczos_advance(const lanczos *self, const subspace *out, const array_model *model,
                          float power) {
    int pitch = model->pitch;
    if (power == 0) {
        vector_scatter(self->product, subspace_weights(out), self->steps + 1, model->size, pitch);
        vector_orthonormalise(self->product, self->basis, self->steps, model->size, pitch);
    }
    lanes unit = lanes_of(power > 0 ? reciprocal_root(power) : 1);
    FOR_ELEMENTS (i, model) {
        complex_lanes next = lanes_scaled(vector_load(self->product, pitch, i), unit);
        vector_store(lanczos_vector(self, model, self->steps), pitch, i, next);
        vector_store(self->operand, pitch, i,
                     lanes_scaled(next, lanes_load(subspace_weights(out) + i)));
    }
}

/* Takes in `product`, if one was asked for, and returns whether another is needed. */
TEAM bool lanczos_step(lanczos *self, subspace *out, const array_model *model) {
    float power = 0;
    if (self->next_check == 0) {
        self->most_steps = min_int(self->most_steps, out->live);
        float looks = out->snapshots * model->looks;
        self->next_check = looks < FEW_SNAPSHOTS    ? (int)looks + 1
                           : model->fixed_count > 0 ? model->fixed_count + 3
                                                    : steps_to_be_sure(model_is_bin(model) ? 2 : 4);
        if (team_leads()) {
            self->betas[0] = 0;
        }
    } else {
        power = lanczos_extend(self, out, model);
    }
    bool due = self->steps >= min_int(self->next_check, self->most_steps);
    if (out->solved || (due && !lanczos_check(self, out, model))) {
        return false;
    }
    lanczos_advance(self, out, model, power);
    return true;
}

#endif
