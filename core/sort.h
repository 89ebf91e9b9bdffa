#ifndef CORE_SORT_H
#define CORE_SORT_H

#include <stdlib.h>

static inline int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Into ascending order. */
static inline void sort_floats(float *values, size_t count) {
    qsort(values, count, sizeof *values, compare_floats);
}

#endif
