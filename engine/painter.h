/* A thread of low priority that turns sketches into spectra, so that no answer waits for one. */
#ifndef ENGINE_PAINTER_H
#define ENGINE_PAINTER_H

#include "engine/arrays.h"

typedef struct painter painter;

/* Returns NULL on failure. */
painter *painter_create(const array_table *arrays, doa_error *error);
/* Spectra go to this port from now on. With NULL, none goes to the earlier one any more. */
void painter_serve(painter *self, const engine_port *port);
/* Takes over the array's sketch, and makes the array due again once it has rested. */
void painter_submit(painter *self, array_state *array);
/* Takes NULL. */
void painter_destroy(painter *self);

#endif
