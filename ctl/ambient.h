/* Gaussian noise that arrives from many directions at once, as the array's hardware delivers it. */
#ifndef CTL_AMBIENT_H
#define CTL_AMBIENT_H

#include "core/frame.h"
#include "ctl/random.h"
#include "dsp/array/settings.h"

typedef struct ambient ambient;

/* `shape` is "all", "surface" or "horizon". The level is each element's power, over the whole
 * sampled band. The settings have to outlive it. */
ambient *ambient_create(const array_settings *array, const doa_frame *header, const char *shape,
                        double level_db, doa_error *error);
/* Draws the next frame's noise. */
void ambient_execute(ambient *self, random_stream *random);
/* One element's samples. Of real samples, these are the analytic signal. */
const float complex *ambient_row(const ambient *self, uint32_t element);
void ambient_destroy(ambient *self);

#endif
