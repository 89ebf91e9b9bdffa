/* The search grid's cells, and the local minima of the null spectrum among them. */
#ifndef DSP_MUSIC_CELLS_H
#define DSP_MUSIC_CELLS_H

#include "dsp/array/manifold.h"

/* A frame's null spectrum on its grid, with its minima listed. */
typedef struct {
    const search_grid *grid;
    const float *spectrum;
    const grid_minimum *minima;
    int count;
} scanned_grid;

/* The directions at these positions along the grid's two axes, as vectors of this length. */
TEAM direction_lanes grid_directions(const search_grid *grid, lanes column, lanes row,
                                     float length) {
    complex_lanes azimuth = lanes_phasor(grid->azimuth_turns + column * grid->azimuth_step_turns);
    complex_lanes elevation =
        lanes_phasor(grid->elevation_turns + row * grid->elevation_step_turns);
    elevation = lanes_scaled(elevation, lanes_of(length));
    direction_lanes u = {elevation.re * azimuth.re, elevation.re * azimuth.im, elevation.im};
    return u;
}

/* Likewise, of cells that are given by their index. */
TEAM direction_lanes cell_directions(const search_grid *grid, lanes cell, float length) {
    const float rounder = 0x1.8p23F;
    float rows = (float)grid->elevations;
    lanes column = ((cell + 0.5F) / rows - 0.5F + rounder) - rounder;
    return grid_directions(grid, column, cell - column * rows, length);
}

TEAM vec3 first_direction(direction_lanes u) {
    return vec3_of(lanes_first(u.x), lanes_first(u.y), lanes_first(u.z));
}

/* Where the parabola through three values is lowest, in steps from the middle one. */
TEAM float parabola_bottom(float before, float middle, float after) {
    return clamp((before - after) / (2 * (before - middle + after - middle) + 1e-12F), -0.5F, 0.5F);
}

/* A minimum's direction, between the cells. On an edge it stays clear of the edge itself, which can
 * be the array's plane of symmetry, where no slope leads anywhere. */
TEAM vec3 minimum_direction(const search_grid *grid, const float *spectrum, int cell) {
    int rows = grid->elevations;
    int column = cell / rows;
    int row = cell - column * rows;
    float at_column = (float)column;
    float at_row = (float)row;
    if (column > 0 && column < grid->azimuths - 1) {
        at_column += parabola_bottom(spectrum[cell - rows], spectrum[cell], spectrum[cell + rows]);
    }
    if (row > 0 && row < rows - 1) {
        at_row += parabola_bottom(spectrum[cell - 1], spectrum[cell], spectrum[cell + 1]);
    }
    return first_direction(grid_directions(grid, lanes_of(at_column), lanes_of(at_row), 1));
}

/* How far a null lies below the `middle` one of three cells. With no cell on one side, it is at
 * most half a step that way. */
TEAM float parabola_drop(const float *middle, int stride, bool has_before, bool has_after) {
    float before = has_before ? middle[-stride] - *middle : 0;
    float after = has_after ? middle[stride] - *middle : 0;
    return square(before - after) / (8 * (before + after) + 1e-12F);
}

/* The null at a minimum, between the cells. */
TEAM float minimum_depth(const search_grid *grid, const float *spectrum, int cell) {
    int rows = grid->elevations;
    int column = cell / rows;
    int row = cell - column * rows;
    return spectrum[cell] -
           parabola_drop(spectrum + cell, rows, column > 0, column < grid->azimuths - 1) -
           parabola_drop(spectrum + cell, 1, row > 0, row < rows - 1);
}

/* Whether a cell lies below its eight neighbours; a tie goes to the lower index. */
TEAM bool is_grid_minimum(const search_grid *grid, const float *spectrum, int column, int row) {
    int cell = column * grid->elevations + row;
    int last = grid->azimuths - 1;
    int columns[3] = {column, column > 0 ? column - 1 : (grid->wraps ? last : 0),
                      column < last ? column + 1 : (grid->wraps ? 0 : last)};
    int rows[3] = {max_int(row - 1, 0), min_int(row + 1, grid->elevations - 1), row};
    float value = spectrum[cell];
    for (int c = 0; c < 3; c++) {
        bool lowest = true;
        for (int r = 0; r < 3; r++) {
            int other = columns[c] * grid->elevations + rows[r];
            lowest &= (value < spectrum[other]) | ((value == spectrum[other]) & (cell <= other));
        }
        if (!lowest) {
            return false;
        }
    }
    return true;
}

/* Lists the minima among every `stride`th cell from `first`, in any order. */
TEAM void list_some_minima(const search_grid *grid, const float *spectrum, int first, int stride,
                           grid_minimum *minima, int *count) {
    int column = first / grid->elevations;
    int row = first % grid->elevations;
    int column_stride = stride / grid->elevations;
    int row_stride = stride % grid->elevations;
    while (column < grid->azimuths) {
        if (is_grid_minimum(grid, spectrum, column, row)) {
            int cell = column * grid->elevations + row;
            grid_minimum minimum = {spectrum[cell], cell};
            minima[team_claim(count)] = minimum;
        }
        row += row_stride;
        column += column_stride + (row >= grid->elevations);
        row -= row >= grid->elevations ? grid->elevations : 0;
    }
}

/* The whole crew lists the minima, if it is to have `any`, with neighbouring threads on
 * neighbouring cells. It shares `counter` until it next meets. */
TEAM scanned_grid list_grid_minima(const search_grid *grid, const float *spectrum, bool any,
                                   grid_minimum *minima, int *counter) {
    crew_sync();
    if (crew_leads()) {
        *counter = 0;
    }
    crew_sync();
    if (any) {
        search_grid in_registers = *grid;
        list_some_minima(&in_registers, spectrum, crew_thread(), crew_threads(), minima, counter);
    }
    crew_sync();
    scanned_grid scanned = {grid, spectrum, minima, *counter};
    return scanned;
}

TEAM grid_minimum before_grid_minima(void) {
    grid_minimum none = {-INFINITY, 0};
    return none;
}

/* The lowest minimum that comes after `previous`. Its value is infinite once there is none. */
TEAM grid_minimum next_grid_minimum(const scanned_grid *scanned, grid_minimum previous) {
    grid_minimum next = {INFINITY, 0};
    FOR_EACH (i, scanned->count) {
        grid_minimum m = scanned->minima[i];
        bool after =
            m.value > previous.value || (m.value == previous.value && m.cell > previous.cell);
        if (after && (m.value < next.value || (m.value == next.value && m.cell < next.cell))) {
            next = m;
        }
    }
    team_lowest(&next.value, &next.cell);
    return next;
}

#endif
