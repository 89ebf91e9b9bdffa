/* The stages that BLAS and LAPACK do. */
#ifndef DSP_CPU_LIBRARY_H
#define DSP_CPU_LIBRARY_H

#include "core/buffer.h"
#include "dsp/subspace/record.h"

/* The workers are the parallelism, so the library gets one thread. */
void library_hold_to_one_thread(void);
/* That setting is process-wide. After this call, as in another's program, it stays as it is. */
void library_leave_threads_alone(void);

void library_covariance(const complex32 *segment, int elements, int length, complex32 *matrix);

/* All eigenpairs, in ascending order. */
typedef struct {
    bool converged;
    const float *values;
    const complex32 *vectors;
} library_solution;

/* Solves the weighted matrix in `work`. Returns false when out of memory. */
bool library_solve(const subspace *weighed, const complex32 *matrix, int size, work_buffer *work,
                   library_solution *out);

#endif
