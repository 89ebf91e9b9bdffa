/* How a finder fills in its results. */
#ifndef LIB_RESULTS_H
#define LIB_RESULTS_H

#include "core/answer.h"
#include "dsp/batch.h"
#include "include/doad.h"

/* Each of these returns false when out of memory. */
bool results_begin(doad_results *self, const char *array_name, uint32_t max_sources, size_t frames);
/* Adds the next frames' answers. */
bool results_add(doad_results *self, const doa_answer *answers, size_t count);
/* Adds frames that are like the block's `first` but for their findings. */
bool results_add_found(doad_results *self, const doa_answer *first, batch_findings found,
                       const array_model *model, int count);
/* Makes this frame the next, so that its answer can be replaced. Returns the one that was. */
size_t results_seek(doad_results *self, size_t frame);

#endif
