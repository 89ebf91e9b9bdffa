/* The leading eigenpairs by Lanczos steps with full reorthogonalisation. It stops as soon as the
 * count is settled, which takes a few steps more than there are sources at any array size.
 *
 * The back end supplies the bulk work: until lanczos_step() returns false, it sets `product` to the
 * frame's matrix times `operand`. If the subspace is not `solved` then, a library takes over. */
#ifndef DSP_MUSIC_LANCZOS_H
#define DSP_MUSIC_LANCZOS_H

#include "dsp/music/count.h"
#include "dsp/music/tridiagonal.h"

typedef struct {
    float *operand, *product; /* complex vectors */
    float *basis;             /* one for each step */
    float *alphas, *betas;    /* the matrix in that basis: its diagonal, and the entries beside */
    int *order;               /* of the small problem's eigenvalues, from the largest */
    tridiagonal small;
    int steps, next_check, most_steps;
} lanczos;

PORTABLE int lanczos_most_steps(const array_model *model) {
    return min_int(model->size, max_int(48, 2 * model->capacity + 16));
}

/* Enough for subspace_count() too, which can reuse it. */
PORTABLE int lanczos_scratch_floats(const array_model *model) {
    int steps = lanczos_most_steps(model);
    int own = (steps + 2) * 2 * model->pitch + (steps + 7) * round_up(steps, ROW_MULTIPLE);
    return max_int(own, whiteness_scratch_floats(model));
}

TEAM lanczos lanczos_in(const array_model *model, float *scratch) {
    lanczos self;
    self.most_steps = lanczos_most_steps(model);
    self.steps = self.next_check = self.small.size = 0;
    int row = self.small.pitch = round_up(self.most_steps, ROW_MULTIPLE);
    self.operand = scratch;
    self.product = self.operand + 2 * model->pitch;
    self.basis = self.product + 2 * model->pitch;
    self.alphas = self.basis + 2 * model->pitch * self.most_steps;
    self.betas = self.alphas + row;
    self.small.diagonal = self.betas + row;
    self.small.beside = self.small.diagonal + row;
    self.small.cosines = self.small.beside + row;
    self.small.sines = self.small.cosines + row;
    self.order = (int *)(self.small.sines + row);
    self.small.vectors = self.small.sines + 2 * row;
    return self;
}

TEAM float *lanczos_vector(const lanczos *self, const array_model *model, int step) {
    return self->basis + 2 * model->pitch * step;
}

/* Makes `product`, of this power, the next basis vector and the next operand. */
TEAM void lanczos_advance(const lanczos *self, const subspace *out, const array_model *model,
                          float power) {
    int pitch = model->pitch;
    lanes unit = lanes_of(reciprocal_root(power));
    FOR_LANES(i, model->size) {
        complex_lanes next = lanes_scaled(vector_load(self->product, pitch, i), unit);
        vector_store(lanczos_vector(self, model, self->steps), pitch, i, next);
        vector_store(self->operand, pitch, i,
                     lanes_scaled(next, lanes_load(subspace_weights(out) + i)));
    }
}

/* Goes on from a scattered vector, at the start and wherever the steps have run dry. */
TEAM void lanczos_restart(const lanczos *self, const subspace *out, const array_model *model) {
    vector_scatter(self->product, subspace_weights(out), self->steps + 1, model->size,
                   model->pitch);
    for (int pass = 0; pass < 2; pass++) {
        vector_project_off(self->product, self->basis, self->steps, model->size, model->pitch);
    }
    lanczos_advance(self, out, model, vector_power(self->product, model->size, model->pitch));
}

/* After this many steps, no eigenvalue above the noise hides behind `count` others. Each repeated
 * one takes two steps to come out, and the faintest that counts takes about a dozen. */
TEAM int steps_to_be_sure(int count) {
    return 2 * count + 12;
}

/* Returns false where there is nothing to solve. */
TEAM bool lanczos_begin(lanczos *self, const subspace *out, const array_model *model) {
    if (out->solved) {
        return false;
    }
    self->most_steps = min_int(self->most_steps, out->live);
    self->next_check = model->fixed_count > 0 ? model->fixed_count + 3 : steps_to_be_sure(4);
    lanczos_restart(self, out, model);
    return true;
}

/* Solves the small problem, and writes its leading eigenvalues to the subspace. */
TEAM bool lanczos_values(lanczos *self, subspace *out, const array_model *model) {
    int steps = self->small.size = self->steps;
    const float *values = self->small.diagonal;
    FOR_EACH(i, steps) {
        self->small.diagonal[i] = self->alphas[i];
        self->small.beside[i] = self->betas[i];
        self->order[i] = i;
    }
    if (!tridiagonal_solve(&self->small)) {
        return false;
    }
    int known = min_int(subspace_wanted(out, model), steps);
    float trace = 0;
    float rest = 0;
    FOR_EACH(i, steps) {
        int rank = 0;
        for (int j = 0; j < steps; j++) {
            rank += values[j] > values[i] || (values[j] == values[i] && j < i);
        }
        self->order[rank] = i;
        if (rank < known) {
            out->values[rank] = values[i];
        }
        rest += rank < known ? 0 : values[i];
        trace += self->alphas[i];
    }
    rest = team_sum(rest) + (steps < out->live ? 1 - team_sum(trace) : 0);
    if (team_leads()) {
        out->known = known;
        out->rest = rest;
    }
    team_sync();
    return true;
}

/* Whether each of the first `count` vectors is a thousand times closer than noise lets it be. */
TEAM bool lanczos_converged(const lanczos *self, const subspace *out, int count) {
    float wander = subspace_tail(out, count) / out->snapshots;
    for (int k = 0; k < count; k++) {
        float last = self->small.vectors[self->order[k] * self->small.pitch + self->steps - 1];
        float residual2 = square(self->betas[self->steps - 1] * last);
        if (!(residual2 <= 1e-6F * out->values[k] * wander + 1e-14F)) {
            return false;
        }
    }
    return true;
}

TEAM void lanczos_vectors(const lanczos *self, subspace *out, const array_model *model, int count) {
    for (int k = 0; k < count; k++) {
        const float *mix = self->small.vectors + self->order[k] * self->small.pitch;
        FOR_LANES(i, model->size) {
            complex_lanes sum = complex_lanes_zero();
            for (int step = 0; step < self->steps; step++) {
                sum = lanes_add_scaled(
                    sum, lanes_of(mix[step]),
                    vector_load(lanczos_vector(self, model, step), model->pitch, i));
            }
            vector_store(subspace_vector(out, model, k), model->pitch, i, sum);
        }
    }
    team_sync();
    if (team_leads()) {
        out->solved = true;
    }
    team_sync();
}

/* Returns whether more steps are needed. */
TEAM bool lanczos_check(lanczos *self, subspace *out, const array_model *model) {
    if (!lanczos_values(self, out, model)) {
        return false;
    }
    int count = count_by_values(out, model, out->known, out->snapshots);
    bool nothing_larger =
        model->fixed_count > 0 && out->values[count - 1] > subspace_tail(out, count);
    bool sure = nothing_larger || self->steps >= steps_to_be_sure(count);
    if (self->steps == out->live || (sure && lanczos_converged(self, out, count))) {
        lanczos_vectors(self, out, model, count);
        return false;
    }
    self->next_check =
        max_int(self->steps + 2 + self->steps / 4, sure ? 0 : steps_to_be_sure(count));
    return self->steps < self->most_steps;
}

/* Takes in `product`, and returns whether another is needed. */
TEAM bool lanczos_step(lanczos *self, subspace *out, const array_model *model) {
    int size = model->size;
    int pitch = model->pitch;
    int step = self->steps++;
    float *next = self->product;
    const float *current = lanczos_vector(self, model, step);
    float unit = 1 / out->scale;
    FOR_LANES(i, size) {
        lanes weight = lanes_load(subspace_weights(out) + i) * unit;
        vector_store(next, pitch, i, lanes_scaled(vector_load(next, pitch, i), weight));
    }
    if (step > 0) {
        vector_subtract(next, complex_of(self->betas[step - 1], 0), current - 2 * pitch, size,
                        pitch);
    }
    complex32 alpha = vector_dot(current, next, size, pitch);
    vector_subtract(next, alpha, current, size, pitch);
    float before = vector_power(next, size, pitch);
    vector_project_off(next, self->basis, self->steps, size, pitch);
    float power = vector_power(next, size, pitch);

    /* What mostly lay in the basis already is rounding, and is not orthogonal to it even now. */
    bool dry = !(power > 0.1F * before && power > 1e-20F);
    if (team_leads()) {
        self->alphas[step] = alpha.re;
        self->betas[step] = dry ? 0 : sqrtf(power);
    }
    team_sync();
    bool due = self->steps >= min_int(self->next_check, self->most_steps);
    if (due && !lanczos_check(self, out, model)) {
        return false;
    }
    if (dry) {
        lanczos_restart(self, out, model);
    } else {
        lanczos_advance(self, out, model, power);
    }
    return true;
}

#endif
