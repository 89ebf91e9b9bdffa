/* All eigenpairs of a small real tridiagonal matrix, by implicit QL with Wilkinson's shift. The
 * leader works out each sweep's rotations, and the team applies them to the eigenvectors. */
#ifndef DSP_MUSIC_TRIDIAGONAL_H
#define DSP_MUSIC_TRIDIAGONAL_H

#include "dsp/music/team.h"

typedef struct {
    int size, pitch;
    float *diagonal; /* becomes the eigenvalues, in no order */
    float *beside;   /* [i] couples i and i + 1 */
    float *cosines, *sines;
    float *vectors; /* becomes one row for each eigenvalue */
} tridiagonal;

/* Where the block that starts at `first` ends. The matrix is taken to have a norm of at most 1. */
TEAM int block_end(const tridiagonal *t, int first) {
    int last = first;
    while (last < t->size - 1 &&
           fabsf(t->beside[last]) >
               1e-9F + 6e-8F * (fabsf(t->diagonal[last]) + fabsf(t->diagonal[last + 1]))) {
        last++;
    }
    return last;
}

/* Chases a bulge from the block's end to its start. */
TEAM void ql_sweep(const tridiagonal *t, int first, int last) {
    float *diagonal = t->diagonal;
    float *beside = t->beside;
    float gap = (diagonal[first + 1] - diagonal[first]) / 2;
    float coupling = square(beside[first]);
    float shift = diagonal[first] - coupling / (gap + copysignf(sqrtf(gap * gap + coupling), gap));

    float below = diagonal[last];
    float pivot = below - shift;
    float cosine = 1;
    float sine = 1;
    for (int i = last - 1; i >= first; i--) {
        float above = diagonal[i];
        float bulge = sine * beside[i];
        float link = cosine * beside[i];
        float length2 = bulge * bulge + pivot * pivot;
        bool turns = length2 > 1e-36F;
        float inverse = reciprocal_root(turns ? length2 : 1);
        sine = turns ? bulge * inverse : 0;
        cosine = turns ? pivot * inverse : 1;
        float mixed = (above - below) * sine + 2 * cosine * link;
        beside[i + 1] = length2 * inverse;
        diagonal[i + 1] = below + sine * mixed;
        below = above - sine * mixed;
        pivot = cosine * mixed - link;
        t->cosines[i] = cosine;
        t->sines[i] = sine;
    }
    diagonal[first] = below;
    beside[first] = pivot;
    beside[last] = 0;
}

TEAM void rotate_vectors(const tridiagonal *t, int first, int last) {
    FOR_LANES(j, t->size) {
        float *column = t->vectors + j;
        lanes carried = lanes_load(column + last * t->pitch);
        for (int i = last - 1; i >= first; i--) {
            lanes above = lanes_load(column + i * t->pitch);
            lanes_store(column + (i + 1) * t->pitch, t->sines[i] * above + t->cosines[i] * carried);
            carried = t->cosines[i] * above - t->sines[i] * carried;
        }
        lanes_store(column + first * t->pitch, carried);
    }
}

/* Returns false if it does not converge. */
TEAM bool tridiagonal_solve(const tridiagonal *t) {
    for (int i = 0; i < t->size; i++) {
        FOR_LANES(j, t->size) {
            lanes_store(t->vectors + i * t->pitch + j, lanes_of(0));
        }
    }
    FOR_EACH(i, t->size) {
        t->vectors[i * t->pitch + i] = 1;
    }
    int sweeps_left = 10 * t->size;
    for (int first = 0; first < t->size - 1;) {
        team_sync();
        int last = block_end(t, first);
        if (last == first) {
            first++;
            continue;
        }
        if (sweeps_left-- == 0) {
            return false;
        }
        team_sync();
        if (team_leads()) {
            ql_sweep(t, first, last);
        }
        team_sync();
        rotate_vectors(t, first, last);
    }
    team_sync();
    return true;
}

#endif
