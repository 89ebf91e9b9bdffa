/* All that is worked out once for an array. */
#ifndef DSP_ARRAY_PLAN_H
#define DSP_ARRAY_PLAN_H

#include "dsp/music/grid.h"

typedef struct array_plan {
    const array_settings *settings;
    array_model model;
    grid_rule grid;
    uint32_t least_channels; /* that a frame must have */
    complex32 *corrections;  /* undo each element's calibration error; NULL for none */
    complex32 *decoupling;   /* the inverse of the coupling, to scale; NULL for none */
} array_plan;

/* The settings are completed, and outlive the plan. Returns NULL when out of memory. */
array_plan *plan_create(const array_settings *settings);
void plan_destroy(array_plan *self);

#endif
