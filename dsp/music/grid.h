/* Chooses a frame's search grid. The null spectrum is no sharper than the array's beam, so a few
 * cells to a beam show every basin, and refinement does the rest. */
#ifndef DSP_MUSIC_GRID_H
#define DSP_MUSIC_GRID_H

#include "dsp/array/model.h"
#include "dsp/array/shape.h"

typedef struct {
    angle_range range;
    double extent; /* the most rms path, in the shape's units, that a radian of this angle adds */
} grid_axis;

typedef struct {
    grid_axis azimuth, elevation;
    double step_deg;
    double aperture_per_hz;
} grid_rule;

grid_rule grid_rule_of(const array_settings *settings, const array_shape *shape);
/* Fails for a carrier at which the array is too small or the grid too large. */
bool grid_fit(const grid_rule *rule, double frequency_hz, search_grid *grid, doa_error *error);

#endif
