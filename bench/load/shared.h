/* The daemon through shared memory, with binary answers and the count left to it. */
#ifndef BENCH_LOAD_SHARED_H
#define BENCH_LOAD_SHARED_H

#include "bench/load/daemon.h"

/* Prints a table. */
bool shared_compare(const load_options *chosen, doa_error *error);

#endif
