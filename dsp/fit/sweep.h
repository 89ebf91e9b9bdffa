/* The sweep operator (Goodnight, 1979): Gauss-Jordan steps in place. Sweeping the first block of
 *
 *     | A  B |              |  inv(A)        inv(A) B    |
 *     | C  D |    leaves    | -C inv(A)   D - C inv(A) B |
 */
#ifndef DSP_FIT_SWEEP_H
#define DSP_FIT_SWEEP_H

#include "dsp/vector.h"

/* Each row is a complex vector. */
typedef struct {
    float *entries;
    int rows, columns, pitch;
} small_matrix;

/* Takes its entries from `floats`, of which it counts those that are `used`. */
PORTABLE small_matrix carve_matrix(float *floats, int *used, int rows, int columns) {
    int pitch = (columns + LANES - 1) & -LANES;
    small_matrix matrix = {floats + *used, rows, columns, pitch};
    *used += 2 * rows * pitch;
    return matrix;
}

TEAM float *matrix_row(const small_matrix *matrix, int row) {
    return matrix->entries + 2 * matrix->pitch * row;
}

TEAM complex32 matrix_entry(const small_matrix *matrix, int row, int column) {
    return vector_entry(matrix_row(matrix, row), matrix->pitch, column);
}

TEAM void matrix_set(const small_matrix *matrix, int row, int column, complex32 value) {
    vector_set_entry(matrix_row(matrix, row), matrix->pitch, column, value);
}

/* Before its entries are set. A CPU can be slow on what the rows' padding happens to hold. */
TEAM void matrix_clear(const small_matrix *matrix) {
    FOR_LANES (i, TEAM_THREADS == 1 ? 2 * matrix->rows * matrix->pitch : 0) {
        lanes_store(matrix->entries + i, lanes_of(0));
    }
}

/* One step on the columns from `first` on. */
TEAM void sweep_columns(const small_matrix *matrix, int p, float inverse, int first) {
    int pitch = matrix->pitch;
    int at = first + team_lane();
    lanes offset = lanes_counting_from(at - p);
    lanes is_pivot = lanes_negative(offset * offset - 0.5F);
    complex_lanes pivot =
        lanes_scaled(vector_load(matrix_row(matrix, p), pitch, at), (1.0F - is_pivot) * inverse);
    pivot.re += is_pivot * inverse;
    float *row = matrix->entries;
    FOR_ROLLED (r, matrix->rows) {
        complex_lanes minus = complex_lanes_of(lanes_of(-row[p]), lanes_of(row[pitch + p]));
        complex_lanes kept = lanes_scaled(vector_load(row, pitch, at), 1.0F - is_pivot);
        team_sync();
        vector_store(row, pitch, at, lanes_add_dot(kept, minus, pivot));
        row += 2 * pitch;
    }
    vector_store(matrix_row(matrix, p), pitch, at, pivot);
}

/* The swept block is Hermitian. A row whose pivot is under `least` depends on those before it, and
 * becomes 0. The first team does the work. */
CREW void matrix_sweep(small_matrix matrix, int count, float least) {
    crew_sync();
    FOR_ROLLED (p, crew_team() == 0 ? count : 0) {
        float pivot = matrix_row(&matrix, p)[p];
        float inverse = pivot > least ? 1 / pivot : 0;
        /* The pivot's own column comes last, since all the others need it. */
        int last = p & -LANES;
        ROLLED
        for (int first = 0; first < matrix.pitch; first += LANES) {
            int other = first < last ? first : first + LANES;
            sweep_columns(&matrix, p, inverse, other < matrix.pitch ? other : last);
        }
        team_sync();
    }
    crew_sync();
}

#endif
