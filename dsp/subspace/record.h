/* A frame's signal subspace as it lies in memory, and what it is made from. */
#ifndef DSP_SUBSPACE_RECORD_H
#define DSP_SUBSPACE_RECORD_H

#include "dsp/batch.h"

/* The solver sees W R W / scale, which has a trace of 1, and steering vectors become W a, which
 * have a length of 1. The weights and the eigenvectors follow this header in memory. */
typedef struct __attribute__((aligned(64))) {
    int live;     /* channels with a weight */
    int known;    /* leading eigenvalues that the solver has given */
    int detected; /* of these, how many are beyond the reach of noise */
    int clear;    /* of those, how many are beyond uneven floors too */
    int count; /* how many span MUSIC's signal subspace: the detected, or as many as the user wants
                */
    int vectors; /* how many eigenvectors follow: those, or more for a short or a faint frame */
    int surplus; /* signal eigenvalues after the known ones, for which there is no room */
    bool solved;
    bool overflows; /* signals, and not ambient noise, fill the room: the library counts the rest */
    bool levelled;  /* the weights level the channels' powers */
    bool whitened;  /* R is the input's `whitened`, and not its `matrix` */
    bool one_sided; /* the noise that was whitened comes from a part of the sky */
    float scale;
    float rest;        /* the sum of the noise eigenvalues after the known ones */
    float noise;       /* one noise eigenvalue; NaN where the snapshots are too few to tell */
    float least_noise; /* the level that whitening has given the noise, or 0 */
    float noise_share; /* of that, how much is real, and was not added by whitening */
    float distortion;  /* the largest eigenvalue that clipping has made, or 0 */
    float snapshots;   /* independent ones */
    float values[MAX_SOURCES];
} subspace;

/* What the subspace stage reads of one frame. */
typedef struct {
    const staged_frame *frame;
    const complex32 *samples; /* the frame's first segment */
    int segment_length;
    const complex32 *matrix; /* size by size */
    complex32 *whitened;     /* room for whitened_bytes(); NULL where ambient noise is left in */
} subspace_input;

PORTABLE size_t whitened_bytes(const array_model *model) {
    return sizeof(complex32) * model->size * model->pitch;
}

PORTABLE const complex32 *subspace_matrix(const subspace *self, const subspace_input *in) {
    return self->whitened ? in->whitened : in->matrix;
}

PORTABLE size_t subspace_bytes(const array_model *model) {
    return sizeof(subspace) + sizeof(float) * model->pitch * (1 + 2 * model->capacity);
}

PORTABLE subspace *subspace_at(const void *list, const array_model *model, size_t index) {
    return (subspace *)((const char *)list + index * subspace_bytes(model));
}

PORTABLE float *subspace_weights(const subspace *self) {
    return (float *)(self + 1);
}

PORTABLE float *subspace_vector(const subspace *self, const array_model *model, int k) {
    return subspace_weights(self) + model->pitch * (1 + 2 * k);
}

/* The sources' part of an eigenvalue. A given count can take in eigenvalues that have none. */
PORTABLE float signal_power(const subspace *self, int k) {
    float value = at_least(self->values[k], 1e-9F);
    return at_least(value - at_least(self->noise, 0), 1e-3F * value);
}

/* The first element's sample at this place in the frame. The others' follow, a segment apart. */
PORTABLE const complex32 *samples_at(const array_model *model, const subspace_input *in, int at) {
    size_t segment = at < in->segment_length ? 0 : at / in->segment_length;
    return in->samples + at + segment * (model->elements - 1) * in->segment_length;
}

PORTABLE float diagonal_of(const complex32 *matrix, int size, int i) {
    return matrix[(size_t)i * (size + 1)].re;
}

/* An entry of the matrix as the solver sees it. */
PORTABLE complex32 subspace_entry(const subspace *self, const complex32 *matrix, int size, int i,
                                  int k) {
    const float *weights = subspace_weights(self);
    return complex_scaled(matrix[(size_t)i * size + k], weights[i] * weights[k] / self->scale);
}

#endif
