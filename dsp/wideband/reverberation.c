#include "dsp/wideband/reverberation.h"

#include "dsp/array/coherence.h"
#include "dsp/cpu/kernels.h"
#include "dsp/wideband/state.h"

#include <lapacke.h>

/* Each microphone's own noise and mismatch, as a share of the reverberation. */
#define OWN_NOISE_SHARE 0.05F

void carve_reverberation(reverberation_filter *self, const array_model *model, int cells,
                         void *area, size_t *used) {
    self->model = *model;
    self->model.capacity = model->size;
    self->rows = carve(area, used, subspace_bytes(&self->model));
    self->snapshot = carve(area, used, subspace_bytes(&self->model));
    self->stopped = carve(area, used, sizeof(float) * cells);
    self->scratch = carve(area, used, cpu_kernels_best()->scratch_bytes(model));
}

void reverberation_begin(const reverberation_filter *self) {
    begin_one_vector(self->snapshot, &self->model);
    begin_one_vector(self->rows, &self->model);
    self->rows->count = self->model.size;
}

/* W is the inverse of a Cholesky factor, of a matrix whose eigenvalues are at least 1. */
void reverberation_tune(const reverberation_filter *self, const staged_frame *frame) {
    const array_model *model = &self->model;
    manifold array = {model, subspace_weights(self->rows), frame->aperture};
    float rows[MOST_MICROPHONES][MOST_MICROPHONES];
    for (int k = 0; k < model->size; k++) {
        FOR_ELEMENTS (i, model) {
            lanes_store(rows[k] + i,
                        ambient_coherence(&array, FROM_ALL_AROUND, k, i).re / OWN_NOISE_SHARE);
        }
        rows[k][k] += 1;
    }
    LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'U', model->size, rows[0], MOST_MICROPHONES);
    LAPACKE_strtri_work(LAPACK_COL_MAJOR, 'U', 'N', model->size, rows[0], MOST_MICROPHONES);
    for (int k = 0; k < model->size; k++) {
        memcpy(subspace_vector(self->rows, model, k), rows[k], sizeof(float) * (k + 1));
    }
    cpu_kernels_best()->scan(model, frame, self->rows, self->stopped, self->scratch);
}

void reverberation_scan(const reverberation_filter *self, const staged_frame *frame,
                        const complex32 *snapshot, float *nulls) {
    const array_model *model = &self->model;
    float *vector = subspace_vector(self->snapshot, model, 0);
    memset(vector, 0, sizeof *vector * 2 * model->pitch);
    float power = 0;
    for (int k = 0; k < model->size; k++) {
        const float *row = subspace_vector(self->rows, model, k);
        complex32 whitened = complex_of(0, 0);
        for (int i = 0; i <= k; i++) {
            whitened = complex_add_dot(whitened, complex_of(row[i], 0), snapshot[i]);
        }
        power += complex_power(whitened);
        vector_subtract(vector, whitened, row, model->size, model->pitch);
    }
    vector_copy(vector, reciprocal_root(power), vector, model->size, model->pitch);
    cpu_kernels_best()->scan(model, frame, self->snapshot, nulls, self->scratch);
    for (int cell = 0; cell < grid_cells(&frame->grid); cell++) {
        nulls[cell] = at_least(1 - (1 - nulls[cell]) / (1 - self->stopped[cell]), 0);
    }
}
