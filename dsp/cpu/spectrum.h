/* The MUSIC spectrum on the scan's grid, for people to look at. It is made from the subspaces
 * that either back end found. */
#ifndef DSP_CPU_SPECTRUM_H
#define DSP_CPU_SPECTRUM_H

#include "core/buffer.h"
#include "dsp/array/plan.h"
#include "dsp/backend.h"

#include <stdatomic.h>

/* The most points that a screen shows along each of two angles, and along one. */
enum { SCREEN_SIDE_POINTS = 184, SCREEN_CURVE_POINTS = 2048 };

typedef struct {
    bool for_screen;              /* on every so many points of the grid, as a screen needs */
    const atomic_bool *cancelled; /* NULL for never */
    band_map *by_frequency;       /* room for it, or NULL */
} spectrum_request;

/* How many of the axis's points one point of a screen stands for. */
static inline uint32_t spectrum_screen_stride(spectrum_axis axis, spectrum_axis other) {
    uint32_t most = other.count == 1 ? SCREEN_CURVE_POINTS : SCREEN_SIDE_POINTS;
    return (axis.count + most - 1) / most;
}

/* The axis whose points each stand for `length` of this one's. */
static inline spectrum_axis spectrum_axis_of_blocks(spectrum_axis axis, uint32_t length) {
    return (spectrum_axis){axis.from_deg + axis.step_deg * (length - 1) / 2, axis.step_deg * length,
                           (axis.count + length - 1) / length};
}

/* Of a wideband frame, the mean over its bins. The values are in `memory`. Returns false when that
 * cannot grow, or when it is cancelled. */
bool spectrum_make(const array_plan *plan, const backend_view *view, int bins,
                   spectrum_request request, work_buffer *memory, doa_spectrum *out);

#endif
