/* The MUSIC spectrum on the scan's whole grid, for people to look at. It is made from the subspaces
 * that either back end found. */
#ifndef DSP_CPU_SPECTRUM_H
#define DSP_CPU_SPECTRUM_H

#include "core/buffer.h"
#include "dsp/array/plan.h"
#include "dsp/backend.h"

/* Of a wideband frame, the mean over its bins. The values are in `memory`. Returns false when that
 * cannot grow. */
bool spectrum_make(const array_plan *plan, const backend_view *view, int bins, work_buffer *memory,
                   doa_spectrum *out);

#endif
