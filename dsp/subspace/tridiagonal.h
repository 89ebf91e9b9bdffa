/* The leading eigenpairs of a small real tridiagonal matrix, each in a lane of its own: the value
 * by cutting an interval, and the vector by inverse iteration. Vectors of eigenvalues that are
 * nearly equal span their space, but are not orthogonal. */
#ifndef DSP_SUBSPACE_TRIDIAGONAL_H
#define DSP_SUBSPACE_TRIDIAGONAL_H

#include "dsp/array/model.h"
#include "dsp/team.h"

/* The eigenvalues lie below 1, and those under 2^-31 count as 0. */
typedef struct {
    int size;
    const float *diagonal;
    const float *beside; /* [i] couples i - 1 and i, and [0] is 0 */
    float *pivots;       /* scratch, shaped like `vectors` */
    float *vectors; /* a row of ROW_MULTIPLE for each component, and a column for each vector */
    float *values, *residuals2;
} tridiagonal;

/* Each round cuts the interval's logarithm evenly, and counts the eigenvalues above each cut: those
 * are the positive pivots of the shifted matrix. Lanes `width` apart have the same rank, and share
 * out the cuts. The result is good to a few parts in 10^6, so that two passes of inverse iteration
 * suffice even from a start that is nearly orthogonal. */
TEAM lanes eigenvalues_of_rank(const tridiagonal *t, lanes rank, int width) {
    enum { CUTS = 3 };
    int sections = CUTS * (LANES / width) + 1;
    int cuts_before = CUTS * (team_lane() / width);
    lanes low = lanes_of(0x1.1p-32F);
    float octaves = 32;
    ROLLED
    while (octaves > 1e-5F) {
        octaves /= (float)sections;
        float ratio = exp2f(octaves);
        lanes from = low * (width < LANES ? exp2f(octaves * (float)cuts_before) : 1);
        lanes cuts[CUTS + 1] = {from, from * ratio, from * (ratio * ratio),
                                from * (ratio * ratio * ratio)};
        lanes pivots[CUTS];
        lanes room[CUTS];
        for (int c = 0; c < CUTS; c++) {
            pivots[c] = lanes_of(1);
            room[c] = rank + (0.5F - (float)t->size);
        }
        FOR_ROLLED (i, t->size) {
            float coupling = t->beside[i] * t->beside[i] + 1e-30F;
            for (int c = 0; c < CUTS; c++) {
                pivots[c] = (t->diagonal[i] - cuts[c + 1]) - coupling * lanes_reciprocal(pivots[c]);
                room[c] += lanes_negative(pivots[c]);
            }
        }
        lanes rise = lanes_of(0);
        for (int c = 0; c < CUTS; c++) {
            rise += lanes_negative(room[c]) * (cuts[c + 1] - cuts[c]);
        }
        low += lanes_sum_every(rise, width);
    }
    return low * exp2f(octaves / 2);
}

/* Factors the shifted matrix, and draws a start for each vector. */
TEAM void factor_shifted(const tridiagonal *t, int k, lanes shift, lanes rank) {
    lanes inverse = lanes_of(0);
    lanes drawn = 0.31F + 0.019F * rank;
    FOR_ROLLED (i, t->size) {
        lanes pivot = (t->diagonal[i] - shift) - square(t->beside[i]) * inverse;
        inverse = lanes_reciprocal(pivot + shift * (1e-7F - 2e-7F * lanes_negative(pivot)));
        /* The logistic map scatters the starts, which keeps equal eigenvalues' vectors apart. */
        drawn = 3.99F * drawn * (1.0F - drawn);
        lanes_store(t->pivots + i * ROW_MULTIPLE + k, inverse);
        lanes_store(t->vectors + i * ROW_MULTIPLE + k, drawn - 0.4F);
    }
}

/* Solves the shifted system for the vectors times `scale`. Returns the solutions' power. */
TEAM lanes solve_shifted(const tridiagonal *t, int k, lanes scale) {
    float *vector = t->vectors + k;
    lanes carried = lanes_of(0);
    FOR_ROLLED (i, t->size) {
        lanes given = lanes_load(vector + i * ROW_MULTIPLE) * scale;
        carried = (given - t->beside[i] * carried) * lanes_load(t->pivots + i * ROW_MULTIPLE + k);
        lanes_store(vector + i * ROW_MULTIPLE, carried);
    }
    lanes power = carried * carried;
    FOR_ROLLED (back, t->size - 1) {
        int i = t->size - 2 - back;
        lanes factor = t->beside[i + 1] * lanes_load(t->pivots + i * ROW_MULTIPLE + k);
        carried = lanes_load(vector + i * ROW_MULTIPLE) - factor * carried;
        lanes_store(vector + i * ROW_MULTIPLE, carried);
        power += carried * carried;
    }
    return power;
}

/* Scales the vectors, and gives each its Rayleigh quotient and its residual. */
TEAM void settle_pairs(const tridiagonal *t, int k, lanes shift, lanes unit) {
    float *vector = t->vectors + k;
    lanes before = lanes_of(0);
    lanes here = lanes_load(vector) * unit;
    lanes offset = before;
    lanes residual2 = before;
    FOR_ROLLED (i, t->size) {
        bool last = i + 1 == t->size;
        lanes after = lanes_load(vector + (i + !last) * ROW_MULTIPLE) * (last ? lanes_of(0) : unit);
        lanes miss =
            t->beside[i] * before + (t->diagonal[i] - shift) * here + t->beside[i + 1] * after;
        offset += miss * here;
        residual2 += miss * miss;
        lanes_store(vector + i * ROW_MULTIPLE, here);
        before = here;
        here = after;
    }
    lanes_store(t->values + k, shift + offset);
    lanes_store(t->residuals2 + k, residual2);
}

/* Solves for at least `wanted` pairs, from the largest. Returns how many. */
TEAM int tridiagonal_solve(const tridiagonal *t, int wanted) {
    int width = TEAM_THREADS > 1 && wanted <= LANES / 4 ? LANES / 4 : LANES;
    FOR_LANES (k, wanted) {
        lanes rank = lanes_counting_from(width < LANES ? k % width : k);
        lanes shift = eigenvalues_of_rank(t, rank, width);
        factor_shifted(t, k, shift, rank);
        lanes unit = lanes_of(1);
        FOR_ROLLED (pass, 2) {
            unit = lanes_reciprocal_root(solve_shifted(t, k, unit * shift));
        }
        settle_pairs(t, k, shift, unit);
    }
    team_sync();
    return min_int(round_up(wanted, width), t->size);
}

#endif
