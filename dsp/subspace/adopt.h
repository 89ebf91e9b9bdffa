/* Takes the leading eigenpairs from a library's whole decomposition. */
#ifndef DSP_SUBSPACE_ADOPT_H
#define DSP_SUBSPACE_ADOPT_H

#include "dsp/subspace/edge.h"
#include "dsp/vector.h"

/* How many signals there are beyond the `known` largest eigenvalues, and the sum of the others. */
TEAM int count_surplus(const subspace *self, const array_model *model, const float *values,
                       int known, float *rest) {
    *rest = 0;
    for (int k = model->size; k > known; k--) {
        float value = values[model->size - k];
        if (self->overflows && k < self->live &&
            clears_noise_edge(model, self->live, k, value,
                              at_least(*rest, self->least_noise * (float)(self->live - k)),
                              self->snapshots)) {
            return k - known;
        }
        *rest += value;
    }
    return 0;
}

/* The library gives them in ascending order. It reads our rows as columns, so it has solved the
 * conjugate matrix. Should even the library not converge, the frame has no subspace. */
TEAM void subspace_adopt(subspace *self, const array_model *model, bool converged,
                         const float *values, const complex32 *vectors) {
    int size = model->size;
    int known = converged ? max_int(subspace_wanted(self, model), 0) : 0;
    FOR_ROLLED (k, known) {
        const complex32 *from = vectors + (size_t)(size - 1 - k) * size;
        FOR_EACH (i, model->pitch) {
            vector_set_entry(subspace_vector(self, model, k), model->pitch, i,
                             i < size ? complex_conjugate(from[i]) : complex_of(0, 0));
        }
    }
    FOR_EACH (k, known) {
        self->values[k] = values[size - 1 - k];
    }
    float rest = 1;
    int surplus = converged ? count_surplus(self, model, values, known, &rest) : 0;
    if (team_leads()) {
        self->known = self->vectors = known;
        self->surplus = surplus;
        self->rest = rest;
        self->solved = true;
    }
    team_sync();
}

#endif
