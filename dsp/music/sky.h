/* The size of a grid's cells, and a grid of all the directions that an array can tell apart. */
#ifndef DSP_MUSIC_SKY_H
#define DSP_MUSIC_SKY_H

#include "dsp/array/model.h"

/* The sky's grid may have this many cells, or four times those of the scan. A user who narrows the
 * scan of a larger array does so to save time. */
enum { MOST_SKY_CELLS = 1 << 16 };

/* About three cells to a beam, as rms phase across the array. With one free angle they cost little,
 * and are half as wide. A small array's cells are also limited in degrees. */
PORTABLE double widest_cell_deg(float phase_per_deg, bool both) {
    return both ? at_most(0.56F / phase_per_deg, 10) : at_most(0.28F / phase_per_deg, 3);
}

/* The most that a null can lie below its nearest cell: the phase between them, squared, and a fifth
 * more for a beam that is not round. */
PORTABLE float cell_loss(float half_cell_phase) {
    return 1.2F * square(half_cell_phase);
}

/* The scan's own grid where that holds the sky, or where the sky's would be too large. */
PORTABLE search_grid grid_of_sky(const scan_region *scan, const search_grid *scanned,
                                 float aperture) {
    float phase_per_deg = TWO_PI * aperture / (float)DEGREES_PER_RADIAN;
    float width_deg = (float)widest_cell_deg(phase_per_deg, scans_both(scan));
    float azimuths = at_least(ceilf(scan->sky_deg[0][1] / width_deg), 1);
    float elevations = at_least(ceilf(scan->sky_deg[1][1] / width_deg), 1);
    float most_cells = clamp(4 * (float)grid_cells(scanned), MOST_SKY_CELLS, 1 << 23);
    if (!scan->partial || azimuths * elevations > most_cells) {
        return *scanned;
    }
    search_grid sky;
    sky.azimuths = (int)azimuths;
    sky.elevations = (int)elevations;
    sky.azimuth_step_turns = scan->sky_deg[0][1] / (360 * azimuths);
    sky.elevation_step_turns = scan->sky_deg[1][1] / (360 * elevations);
    sky.azimuth_turns = scan->sky_deg[0][0] / 360 + sky.azimuth_step_turns / 2;
    sky.elevation_turns = scan->sky_deg[1][0] / 360 + sky.elevation_step_turns / 2;
    sky.wraps = scan->sky_deg[0][1] == 360;
    sky.loss = cell_loss((float)free_angles(scan) * phase_per_deg * width_deg / 2);
    return sky;
}

#endif
