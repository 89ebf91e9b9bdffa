/* Finds ambient noise in a frame's matrix, and makes it white. Behind the strongest eigenvectors,
 * whose complement is P, the noise is fitted by least squares:
 *
 *     P R P = P (floor I + power G) P
 *
 * for the coherence G of each ambient field in turn. The whitened matrix is R - power G, topped up
 * to the level of the ambient noise's strongest eigenvalue. Unlike a whitening filter this leaves
 * the steering vectors as they are, and takes no factorisation at each new carrier. */
#ifndef DSP_SUBSPACE_AMBIENT_H
#define DSP_SUBSPACE_AMBIENT_H

#include "dsp/array/coherence.h"
#include "dsp/subspace/edge.h"
#include "dsp/subspace/weights.h"

/* A field has to explain this many eigenvalues. One alone is explained as well by a source. */
enum { LEAST_AMBIENT_EIGENVALUES = 2 };
/* The misfit that a field may have: so many times that of sampling, and for the difference between
 * a real field and its model, this share of its own squared norm. */
#define SAMPLING_MISFIT_MARGIN 1.5F
#define AMBIENT_MISFIT_SHARE 0.05F
/* Bounds that come from one row of G, or from one frame's noise, are widened by this factor. */
#define AMBIENT_BOUND_MARGIN 2.0F
/* A field is fitted to as many snapshots as elements. A wide band's bins seldom have that many, and
 * their errors do not add up. */
#define LEAST_WINDOWS_PER_ELEMENT 0.3F
/* The horizon has few eigenvalues on an upright array, so its power is known no better than this.
 */
#define HORIZON_PEAK_MARGIN 1.25F

PORTABLE int ambient_scratch_floats(const array_model *model) {
    return 2 * model->pitch;
}

/* The upright fields leave a part of the sky empty, as a few sources do. Only a wide band, whose
 * other bins would still show those, can afford to take the one for the other. */
TEAM int fields_to_try(const array_model *model) {
    bool upright = model_is_bin(model) && region_has_height(&model->scan);
    return upright ? AMBIENT_FIELDS : LEVEL_FIELDS;
}

/* Inner products of P R P, P G P and P. */
typedef struct {
    float data2, data_field, field2;
    float data, field, dimensions;
} ambient_sums;

typedef struct {
    int field;
    int sources;       /* eigenvectors that it leaves to sources */
    float power, peak; /* `peak` is G's largest eigenvalue, as far as the frame shows it */
    float misfit;      /* over the most that is allowed */
} ambient_fit;

/* Whether ambient noise could have made the weakest signal eigenvalues, and still be as quiet as
 * the noise subspace is. The sum of G's largest eigenvalues is bounded from its trace and norm
 * (Wolkowicz and Styan, 1980). This takes one row of G, and settles nearly all plain frames. */
TEAM bool may_be_ambient(const subspace *self, const manifold *array) {
    int rank = self->detected;
    float least_snapshots =
        (float)self->live * (model_is_bin(array->model) ? LEAST_WINDOWS_PER_ELEMENT : 1);
    if (rank < LEAST_AMBIENT_EIGENVALUES || self->snapshots < least_snapshots) {
        return false;
    }
    if (fields_to_try(array->model) > LEVEL_FIELDS) {
        return true;
    }
    lanes squares = lanes_of(0);
    FOR_ELEMENTS (i, array->model) {
        lanes coherence = ambient_coherence(array, FROM_HORIZON, array->model->size / 2, i).re;
        squares += coherence * coherence;
    }
    float spread = lanes_sum(squares) - 1; /* negative where that element is dead */
    float noises = (float)(self->live - rank);
    float lifted = sqrtf((float)rank * noises * spread);
    float peak = 1 + lifted / (float)rank;
    return !(self->values[rank - LEAST_AMBIENT_EIGENVALUES] * (1 - lifted / noises) >
             square(AMBIENT_BOUND_MARGIN) * peak * self->noise);
}

/* Writes P R P behind all the signal eigenvectors, and returns its squared norm. A Hermitian matrix
 * keeps its inner products if each entry is the sum of its real and imaginary parts. */
TEAM float write_noise_part(const subspace *self, const array_model *model,
                            const subspace_input *in, float *rows, float *column) {
    float norm2 = 0;
    FOR_ROLLED (k, model->size) {
        team_sync();
        FOR_EACH (i, model->pitch) {
            complex32 entry =
                subspace_entry(self, in->matrix, model->size, k, min_int(i, model->size - 1));
            vector_set_entry(column, model->pitch, i,
                             i < model->size ? complex_conjugate(entry) : complex_of(0, 0));
        }
        vector_project_off(column, subspace_vector(self, model, 0), self->detected, model->size,
                           model->pitch);
        norm2 += vector_power(column, model->size, model->pitch);
        FOR_ELEMENTS (i, model) {
            lanes_store(rows + k * model->pitch + i,
                        lanes_load(column + i) + lanes_load(column + model->pitch + i));
        }
    }
    return norm2;
}

/* Writes G, and adds its products with itself and with the noise part. The last field's imaginary
 * part then takes the noise part's place. */
TEAM void write_field(const manifold *array, int field, float *noise_part, float *rows,
                      ambient_sums *sums) {
    const array_model *model = array->model;
    lanes with_data = lanes_of(0);
    lanes with_itself = with_data;
    FOR_ROLLED (k, model->size) {
        FOR_ELEMENTS (i, model) {
            complex_lanes coherence = ambient_coherence(array, field, k, i);
            int at = k * model->pitch + i;
            lanes_store(rows + at, coherence.re);
            with_data += (coherence.re + coherence.im) * lanes_load(noise_part + at);
            with_itself += lanes_power(coherence);
            if (field == FROM_SURFACE_UPRIGHT) {
                lanes_store(noise_part + at, coherence.im);
            }
        }
    }
    sums->data_field = lanes_sum(with_data);
    sums->field2 = lanes_sum(with_itself);
}

/* Of one eigenvector e: e^H G e, and what leaving it out takes from the squared norm of P G P. */
typedef struct {
    float along, norm2;
} field_share;

/* A real matrix times a vector, from the `i`th entry on. */
TEAM complex_lanes real_product(const array_model *model, const float *rows, const float *vector,
                                int i) {
    complex_lanes sum = complex_lanes_zero();
    for (int row = 0; row < model->size; row++) {
        complex_lanes entry =
            complex_lanes_of(lanes_of(vector[row]), lanes_of(vector[model->pitch + row]));
        sum = lanes_add_scaled(sum, lanes_load(rows + row * model->pitch + i), entry);
    }
    return sum;
}

/* `imaginary_rows` is NULL for a real G. */
TEAM field_share field_along(const subspace *self, const array_model *model, const float *rows,
                             const float *imaginary_rows, int k, float *product) {
    const float *vector = subspace_vector(self, model, k);
    lanes along = lanes_of(0);
    FOR_ELEMENTS (i, model) {
        complex_lanes sum = real_product(model, rows, vector, i);
        if (imaginary_rows != NULL) {
            complex_lanes more = real_product(model, imaginary_rows, vector, i);
            sum = complex_lanes_of(sum.re - more.im, sum.im + more.re);
        }
        vector_store(product, model->pitch, i, sum);
        along += lanes_add_dot(complex_lanes_zero(), vector_load(vector, model->pitch, i), sum).re;
    }
    vector_project_off(product, subspace_vector(self, model, 0), k, model->size, model->pitch);
    field_share share = {lanes_sum(along), 2 * vector_power(product, model->size, model->pitch)};
    share.norm2 -= square(share.along);
    return share;
}

/* The least-squares fit for these sums. */
TEAM void solve_ambient(const ambient_sums *sums, float snapshots, ambient_fit *fit) {
    float shared = sums->data_field - sums->data * sums->field / sums->dimensions;
    float contrast = sums->field2 - square(sums->field) / sums->dimensions;
    fit->power = at_most(shared / at_least(contrast, 1e-3F), sums->data / sums->field);
    float misfit = sums->data2 - square(sums->data) / sums->dimensions -
                   fit->power * (2 * shared - fit->power * contrast);
    fit->misfit = misfit / (SAMPLING_MISFIT_MARGIN * square(sums->data) / snapshots +
                            AMBIENT_MISFIT_SHARE * square(fit->power) * contrast);
}

TEAM bool fits_better(const ambient_fit *fit, const ambient_fit *best) {
    return fit->power > 0 && fit->misfit < 1 &&
           (fit->sources < best->sources ||
            (fit->sources == best->sources && fit->misfit < best->misfit));
}

/* Tries one field behind ever fewer eigenvectors, and keeps the fit that leaves the fewest. */
TEAM void try_field(const subspace *self, const manifold *array, int field, float noise_norm2,
                    float *rows, float *scratch, ambient_fit *best) {
    const array_model *model = array->model;
    int rank = self->detected;
    float *field_rows = rows + model->size * model->pitch;
    float noise = subspace_tail(self, rank);
    ambient_sums sums = {noise_norm2, 0, 0, noise, (float)self->live, (float)(self->live - rank)};
    write_field(array, field, rows, field_rows, &sums);
    ambient_fit fit = {field, rank, 0, sums.field2 / sums.field, 0};
    field_share shares[MAX_SOURCES];
    FOR_ROLLED (k, rank) {
        shares[k] = field_along(self, model, field_rows,
                                field == FROM_SURFACE_UPRIGHT ? rows : NULL, k, scratch);
        sums.field -= shares[k].along;
        sums.field2 -= shares[k].norm2;
    }
    /* More than this would show in the noise subspace, where the field is not overstated. */
    float overstated = field == FROM_SURFACE_UPRIGHT ? 2 * SURFACE_LIFT * sums.dimensions : 0;
    float most_power = AMBIENT_BOUND_MARGIN * noise / at_least(sums.field - overstated, 1e-6F);
    while (fit.sources-- > 0) {
        float value = self->values[fit.sources];
        field_share share = shares[fit.sources];
        sums.data2 += square(value);
        sums.data_field += value * share.along;
        sums.field2 += share.norm2;
        sums.data += value;
        sums.field += share.along;
        sums.dimensions++;
        fit.peak = at_least(share.along, fit.peak);
        solve_ambient(&sums, self->snapshots, &fit);
        if (fit.power < most_power && fits_better(&fit, best)) {
            *best = fit;
        }
    }
}

TEAM void write_whitened(const subspace *self, const manifold *array, const subspace_input *in,
                         const ambient_fit *fit, float *coherences) {
    const array_model *model = array->model;
    FOR_ROLLED (k, model->size) {
        FOR_ELEMENTS (i, model) {
            vector_store(coherences, model->pitch, i, ambient_coherence(array, fit->field, k, i));
        }
        FOR_EACH (i, model->size) {
            float weight = array->weights[i] * array->weights[k];
            float unit = weight > 0 ? fit->power * self->scale / weight : 0;
            complex32 entry = in->matrix[k * model->size + i];
            entry.re += unit * ((i == k ? fit->peak : 0) - coherences[i]);
            entry.im += unit * coherences[model->pitch + i];
            in->whitened[k * model->size + i] = entry;
        }
    }
}

/* Returns whether it found ambient noise. The subspace then has to be solved again. */
TEAM bool ambient_whiten(subspace *self, const array_model *model, const subspace_input *in,
                         float *scratch) {
    manifold array = {model, subspace_weights(self), in->frame->aperture};
    if (!may_be_ambient(self, &array)) {
        return false;
    }
    float *rows = (float *)in->whitened;
    float noise_norm2 = write_noise_part(self, model, in, rows, scratch);
    ambient_fit best = {0, self->detected - LEAST_AMBIENT_EIGENVALUES, 0, 0, 1};
    FOR_ROLLED (field, fields_to_try(model)) {
        /* To a vertical line, the horizon is one source. */
        if (field != FROM_HORIZON_UPRIGHT || region_has_breadth(&model->scan)) {
            try_field(self, &array, field, noise_norm2, rows, scratch, &best);
        }
    }
    if (best.power == 0) {
        return false;
    }
    best.peak *= best.field == FROM_HORIZON_UPRIGHT ? HORIZON_PEAK_MARGIN : 1;
    team_sync();
    write_whitened(self, &array, in, &best, scratch);
    float real = noise_under(self, model, best.sources, self->snapshots);
    float added = best.power * (best.peak - 1);
    team_sync();
    if (team_leads()) {
        float growth = 1 + (float)self->live * added;
        self->scale *= growth;
        self->least_noise = (real + added) / growth;
        self->noise_share = real / (real + added);
        self->whitened = true;
        self->one_sided = best.field >= LEVEL_FIELDS;
    }
    return true;
}

#endif
