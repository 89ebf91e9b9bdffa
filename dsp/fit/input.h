/* What the stages before the fit made of a frame. */
#ifndef DSP_FIT_INPUT_H
#define DSP_FIT_INPUT_H

#include "dsp/subspace/record.h"

typedef struct {
    subspace_input frame;
    const subspace *signal;
    const subspace *music; /* the subspace that was scanned: `signal`, unless the model combines */
    const float *spectrum;
    grid_minimum *minima; /* room for those of a spectrum */
} fit_input;

#endif
