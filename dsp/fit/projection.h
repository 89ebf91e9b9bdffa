/* Projects the eigenvectors E on a model's steering vectors A:
 *
 *     T = inv(A^H A) A^H E,    residuals = E - A T
 *
 * One sweep of the Gram matrix of [A D E], where D holds A's slopes, gives T and all that a
 * Gauss-Newton step needs (Kaufman, 1975). The residuals' power is summed from squares, so that it
 * keeps its precision however small it is. */
#ifndef DSP_FIT_PROJECTION_H
#define DSP_FIT_PROJECTION_H

#include "dsp/fit/state.h"

/* A steering vector with less than this share outside the others' is lost in float's rounding. */
#define LEAST_OWN_SHARE 2e-6F
/* Below this share, the sweep's rounding can move a strong source by a good part of its sigma. */
#define CROWDED_SHARE 0.03F

TEAM float *vector_in(const fit_state *self, float *vectors, int index) {
    return vectors + 2 * self->model->pitch * index;
}

/* A source's part in an eigenvector. */
TEAM complex32 amplitude_of(const projection *fit, int source, int vector) {
    return matrix_entry(&fit->gram, source, fit->sources + fit->angles + vector);
}

/* The share of a source's steering vector that the others do not span. */
TEAM float own_share(const projection *fit, int source) {
    float inverse = matrix_entry(&fit->gram, source, source).re;
    return inverse > 0 ? 1 / inverse : 0;
}

TEAM float least_own_share(const projection *fit) {
    float share = 1;
    FOR_ROLLED (source, fit->sources) {
        share = at_most(own_share(fit, source), share);
    }
    return share;
}

/* The free angles are numbered source by source. */
TEAM vec3 tangent_of(const scan_region *scan, const source_model *model, int angle) {
    bool both = scans_both(scan);
    tangents along = region_tangents(scan, model->directions[both ? angle / 2 : angle]);
    return both && angle % 2 == 1 ? along.second : along.first;
}

TEAM void write_vectors(const fit_state *self, const source_model *model, const projection *fit) {
    const array_model *array = self->model;
    int pitch = array->pitch;
    int free = free_angles(&array->scan);
    FOR_TEAMS (source, fit->sources) {
        vec3 u = model->directions[source];
        tangents along = region_tangents(&array->scan, u);
        float *steering = vector_in(self, fit->steering, source);
        float *slopes = vector_in(self, fit->slopes, free * source);
        FOR_ELEMENTS (i, array) {
            complex_lanes entries = steering_entries(&self->array, i, u);
            vector_store(steering, pitch, i, entries);
            vector_store(slopes, pitch, i, steering_slope(&self->array, i, entries, along.first));
            if (free == 2) {
                vector_store(slopes + 2 * pitch, pitch, i,
                             steering_slope(&self->array, i, entries, along.second));
            }
        }
    }
    FOR_TEAMS (k, self->target.rank) {
        vector_copy(vector_in(self, fit->residuals, k), 1, self->target.vectors + 2 * pitch * k,
                    array->size, pitch);
    }
}

/* The crew's threads share out the upper triangle. */
TEAM void write_gram(const projection *fit, int size, int pitch) {
    const small_matrix *gram = &fit->gram;
    int row = 0;
    for (int column = crew_thread();; column += crew_threads()) {
        for (; column >= gram->columns && row < gram->rows; column -= gram->columns - row) {
            row++;
        }
        if (row == gram->rows) {
            return;
        }
        complex32 entry = thread_dot(fit->steering + 2 * pitch * row,
                                     fit->steering + 2 * pitch * column, size, pitch);
        if (column < gram->rows) {
            matrix_set(gram, column, row, complex_conjugate(entry));
        }
        matrix_set(gram, row, column, entry);
    }
}

/* Leaves what lies outside the model of the vector that has this column in the swept matrix. */
TEAM float *project_out(const projection *fit, int column, int size, int pitch) {
    float *vector = fit->steering + 2 * pitch * column;
    FOR_ROLLED (source, fit->sources) {
        vector_subtract(vector, matrix_entry(&fit->gram, source, column),
                        fit->steering + 2 * pitch * source, size, pitch);
    }
    return vector;
}

/* The sweep gives the products of slopes and residuals as small differences of large numbers, and
 * close sources magnify their rounding. Products of the projected vectors have no such loss. */
TEAM void sharpen_gradient(const projection *fit, int size, int pitch) {
    FOR_TEAMS (angle, fit->angles) {
        project_out(fit, fit->sources + angle, size, pitch);
    }
    crew_sync();
    FOR_CREW (entry, fit->angles * fit->rank) {
        int angle = entry / fit->rank;
        int k = entry % fit->rank;
        matrix_set(&fit->gram, fit->sources + angle, fit->sources + fit->angles + k,
                   thread_dot(fit->slopes + 2 * pitch * angle, fit->residuals + 2 * pitch * k, size,
                              pitch));
    }
    crew_sync();
}

/* Sets the model's residuals, and leaves the rest in `projected`. */
CREW void fit_project(fit_state *self, source_model *model) {
    int size = self->model->size;
    int pitch = self->model->pitch;
    int rank = self->target.rank;
    bool is_near = self->room.projection == NULL ||
                   projection_floats(self->model, model->count, rank) <= self->near_floats;
    projection fit;
    carve_projection(self->model, model->count, rank, is_near ? self->near : self->room.projection,
                     &fit);
    self->projected = fit;
    crew_sync();
    write_vectors(self, model, &fit);
    matrix_clear(&fit.gram);
    matrix_clear(&fit.normal);
    crew_sync();
    write_gram(&fit, size, pitch);
    matrix_sweep(fit.gram, fit.sources, LEAST_OWN_SHARE);
    FOR_TEAMS (k, rank) {
        const float *residual = project_out(&fit, fit.sources + fit.angles + k, size, pitch);
        float power = vector_power(residual, size, pitch);
        if (team_leads()) {
            model->residuals[k] = power;
        }
    }
    crew_sync();
    if (least_own_share(&fit) < CROWDED_SHARE) {
        sharpen_gradient(&fit, size, pitch);
    }
}

#endif
