/* OpenBLAS maps a buffer for each call that runs at the same time, and for each of its own threads.
 * Where a limit on memory refuses one, it tries again for ever. These keep it from asking. */
#ifndef DSP_CPU_BLAS_ROOM_H
#define DSP_CPU_BLAS_ROOM_H

#include <stdbool.h>

/* Around each call. Where room is short, calls take turns. False where there is none even so. */
bool blas_enter(void);
void blas_leave(void);

/* For the top of `main`. OpenBLAS has started its threads by then, so under a limit this starts
 * the program again without them. */
void blas_shed_threads(char **argv);

#endif
