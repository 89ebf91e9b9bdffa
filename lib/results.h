/* How a finder fills in its results. */
#ifndef LIB_RESULTS_H
#define LIB_RESULTS_H

#include "core/answer.h"
#include "include/doad.h"

/* Each of these returns false when out of memory. */
bool results_begin(doad_results *self, const char *array_name, uint32_t max_sources, size_t frames);
/* Adds the next frames' answers. */
bool results_add(doad_results *self, const doa_answer *answers, size_t count);

#endif
