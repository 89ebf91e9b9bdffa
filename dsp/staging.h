/* Puts frames into a batch. */
#ifndef DSP_STAGING_H
#define DSP_STAGING_H

#include "dsp/average.h"

/* Checks a frame's header against the array, and gives its carrier and its search grid. */
bool staging_admit(const array_plan *plan, const doa_frame *frame, double *frequency_hz,
                   search_grid *grid, doa_error *error);

/* Unpacks an admitted frame behind those in the batch, which has room for it, and adds it to the
 * average, if any. A frame that fails leaves no trace. */
bool staging_add(frame_batch *batch, const array_plan *plan, running_average *average,
                 const doa_frame *frame, double frequency_hz, const search_grid *grid,
                 unpacked_frame *unpacked, doa_error *error);

#endif
