/* Threads that help to unpack a large frame, which one core copies far more slowly than a GPU
 * answers it. They serve one worker at a time; the others then work alone. */
#ifndef ENGINE_HELPERS_H
#define ENGINE_HELPERS_H

#include "dsp/covariance/unpack.h"

typedef struct helpers helpers;

/* Starts as many of the threads as it can. Returns NULL when out of memory. */
helpers *helpers_create(size_t count);
work_sharing helpers_sharing(helpers *self);
void helpers_destroy(helpers *self);

#endif
