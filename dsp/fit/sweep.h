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

PORTABLE small_matrix carve_matrix(void *area, size_t *used, int rows, int columns) {
    int pitch = round_up(columns, LANES);
    small_matrix matrix = {(float *)carve(area, used, 2 * sizeof(float) * rows * pitch), rows,
                           columns, pitch};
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

/* Before its entries are set, so that the rows' padding holds numbers. */
TEAM void matrix_clear(const small_matrix *matrix) {
    FOR_CREW_LANES (i, 2 * matrix->rows * matrix->pitch) {
        lanes_store(matrix->entries + i, lanes_of(0));
    }
}

/* The swept block is Hermitian. A row whose pivot is under `least` depends on those before it, and
 * becomes 0. */
CREW void matrix_sweep(small_matrix matrix, int count, float least) {
    FOR_ROLLED (p, count) {
        float *pivot_row = matrix_row(&matrix, p);
        crew_sync();
        float inverse = pivot_row[p] > least ? 1 / pivot_row[p] : 0;
        FOR_TEAMS (r, matrix.rows) {
            float *row = matrix_row(&matrix, r);
            if (r != p) {
                complex32 factor = complex_scaled(vector_entry(row, matrix.pitch, p), inverse);
                team_sync();
                vector_subtract(row, factor, pivot_row, matrix.columns, matrix.pitch);
                if (team_lane() == p % TEAM_THREADS) {
                    vector_set_entry(row, matrix.pitch, p, complex_scaled(factor, -1));
                }
            }
        }
        crew_sync();
        if (crew_team() == 0) {
            vector_copy(pivot_row, inverse, pivot_row, matrix.columns, matrix.pitch);
            if (team_lane() == p % TEAM_THREADS) {
                vector_set_entry(pivot_row, matrix.pitch, p, complex_of(inverse, 0));
            }
        }
    }
    crew_sync();
}

#endif
