/* What the bus to the GPU moves with nothing else to do. */
#ifndef BENCH_LOAD_PINNED_COPY_H
#define BENCH_LOAD_PINNED_COPY_H

/* In bytes a second, or 0 where there is no GPU. */
double pinned_copy_rate(void);

#endif
