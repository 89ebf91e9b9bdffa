#include "dsp/cpu/library.h"

#include "dsp/cpu/blas_room.h"
#include "dsp/cpu/kernels.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdatomic.h>

/* Not every cblas.h declares it. */
void openblas_set_num_threads(int threads); // NOLINT(readability-redundant-declaration)

static atomic_bool is_guest;

void library_leave_threads_alone(void) {
    is_guest = true;
}

void library_hold_to_one_thread(void) {
    if (!is_guest) {
        openblas_set_num_threads(1);
    }
}

void library_covariance(const complex32 *segment, int elements, int length, complex32 *matrix) {
    /* OpenBLAS's own threads would fight our workers for the cores. */
    if (openblas_get_num_threads() > 1 || !blas_enter()) {
        cpu_kernels_best()->covariance(segment, elements, length, matrix);
        return;
    }
    cblas_cherk(CblasRowMajor, CblasUpper, CblasNoTrans, elements, length, 1, segment, length, 0,
                matrix, elements);
    blas_leave();
    for (size_t i = 0; i < (size_t)elements; i++) {
        for (size_t k = 0; k < i; k++) {
            matrix[i * elements + k] = complex_conjugate(matrix[k * elements + i]);
        }
    }
}

bool library_solve(const subspace *weighed, const complex32 *matrix, int size, work_buffer *work,
                   library_solution *out) {
    int entries = size * size;
    int complex_count = entries + 64 * size;
    int real_count = 2 * entries + 5 * size + 1;
    int integer_count = 5 * size + 3;
    if (!work_reserve(work, sizeof(complex32) * (entries + complex_count) +
                                sizeof(float) * (size + real_count) +
                                sizeof(lapack_int) * integer_count)) {
        return false;
    }
    complex32 *solved = work->data;
    float *found = (float *)(solved + entries + complex_count);
    for (int i = 0; i < entries; i++) {
        solved[i] = subspace_entry(weighed, matrix, size, i / size, i % size);
    }
    if (!blas_enter()) {
        return false;
    }
    lapack_int failure = LAPACKE_cheevd_work(
        LAPACK_COL_MAJOR, 'V', 'L', size, (lapack_complex_float *)solved, size, found,
        (lapack_complex_float *)(solved + entries), complex_count, found + size, real_count,
        (lapack_int *)(found + size + real_count), integer_count);
    blas_leave();
    *out = (library_solution){failure == 0, found, solved};
    return true;
}
