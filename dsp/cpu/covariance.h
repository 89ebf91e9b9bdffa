/* The covariance in tiles that stay in registers, without the packing that BLAS does first. */
#ifndef DSP_CPU_COVARIANCE_H
#define DSP_CPU_COVARIANCE_H

#include "dsp/vector.h"

/* A tile's sums and operands fill the register file. */
enum { TILE_ROWS = LANES == 16 ? 4 : 2, TILE_COLUMNS = 2 };

typedef uint64_t pair_lanes __attribute__((vector_size(4 * LANES)));

TEAM lanes swap_parts(lanes values) {
    pair_lanes pairs = (pair_lanes)values;
    return (lanes)(pairs << 32U | pairs >> 32U);
}

/* `straight` holds the products of like parts, and `crossed` those of unlike parts. */
TEAM complex32 tile_entry(lanes straight, lanes crossed) {
    four_lanes re = lanes_fold(straight);
    four_lanes im = lanes_fold(crossed);
    four_lanes both =
        (four_lanes){re[0], im[1], re[2], im[3]} + (four_lanes){re[1], -im[0], re[3], -im[2]};
    return complex_of(both[0] + both[2], both[1] + both[3]);
}

/* Rows and columns past the edge repeat the last one. */
TEAM void covariance_tile(const complex32 *segment, int elements, int length, int top, int left,
                          complex32 *matrix) {
    const float *rows[TILE_ROWS];
    const float *columns[TILE_COLUMNS];
    for (int r = 0; r < TILE_ROWS; r++) {
        rows[r] = (const float *)(segment + (size_t)min_int(top + r, elements - 1) * length);
    }
    for (int c = 0; c < TILE_COLUMNS; c++) {
        columns[c] = (const float *)(segment + (size_t)min_int(left + c, elements - 1) * length);
    }
    lanes straight[TILE_ROWS * TILE_COLUMNS] = {0};
    lanes crossed[TILE_ROWS * TILE_COLUMNS] = {0};
    for (int t = 0; t < 2 * length; t += LANES) {
#pragma GCC unroll 8
        for (int e = 0; e < TILE_ROWS * TILE_COLUMNS; e++) {
            lanes a = lanes_load(rows[e % TILE_ROWS] + t);
            lanes b = lanes_load(columns[e / TILE_ROWS] + t);
            straight[e] += a * b;
            crossed[e] += a * swap_parts(b);
        }
    }
#pragma GCC unroll 8
    for (int e = 0; e < TILE_ROWS * TILE_COLUMNS; e++) {
        size_t i = min_int(top + e % TILE_ROWS, elements - 1);
        size_t k = min_int(left + e / TILE_ROWS, elements - 1);
        complex32 entry = tile_entry(straight[e], crossed[e]);
        matrix[k * elements + i] = complex_conjugate(entry);
        matrix[i * elements + k] = entry;
    }
}

static void covariance(const complex32 *segment, int elements, int length, complex32 *matrix) {
    for (int top = 0; top < elements; top += TILE_ROWS) {
        for (int left = top; left < elements; left += TILE_COLUMNS) {
            covariance_tile(segment, elements, length, top, left, matrix);
        }
    }
}

#endif
