/* An array as the estimator sees it: plain numbers that can be copied to a GPU. */
#ifndef DSP_ARRAY_MODEL_H
#define DSP_ARRAY_MODEL_H

#include "dsp/portable.h"

/* Rows of floats are padded with zeros to a multiple of the widest team, a warp. */
enum { ROW_MULTIPLE = 32 };

/* Where sources are looked for, and what the array can tell apart there. */
typedef struct {
    double azimuth_from_deg, azimuth_span_deg; /* a span of 0 holds the angle fixed */
    double elevation_from_deg, elevation_span_deg;
    vec3 facing;         /* the horizontal direction at `azimuth_from_deg` */
    vec3 middle;         /* of several aliases, the nearest to this is reported */
    vec3 mirror;         /* normal to the array, on the middle's side; 0 where it has no mirror */
    float thickness;     /* rms, along `mirror` */
    bool crosses_mirror; /* the scan can hold both a direction and its mirror image */
    bool partial;        /* a source may lie beyond the ends of the scan */
    float sky_deg[2][2]; /* where any source can lie: the start and span of azimuth and elevation */
    vec3 metric[3];      /* the positions' covariance, with no extent along `mirror` */
} scan_region;

typedef struct {
    int elements;
    int size; /* of the matrix that is solved: all the elements, except in model_combined() */
    int pitch;

    int fixed_count;   /* 0 counts the sources */
    int capacity;      /* the largest signal subspace */
    int spare_vectors; /* eigenvectors beyond the signal subspace that a wide band reads */
    int min_sources, max_sources;

    /* Smoothing averages a subarray over these shifts, which are 1 by 1 without it. */
    int subarray_size;
    int columns;
    int column_shifts, row_shifts;
    bool forward_backward;
    float looks;   /* rank that each snapshot adds to the matrix */
    float overlap; /* how many of those looks carry the noise of one independent look */

    scan_region scan;

    /* These tables lie back to back. */
    const float *positions; /* rows of x, y and z, centred, in units of their widest rms extent */
    const float *subarray_positions;
    const int *subarray; /* the element at each place of the first subarray */
    const int *opposite; /* each place's partner across the centre, for forward-backward */
} array_model;

/* The cells that one frame's search starts from, azimuth by azimuth. */
typedef struct {
    int azimuths, elevations;
    float azimuth_turns, azimuth_step_turns; /* of the first cell's centre */
    float elevation_turns, elevation_step_turns;
    bool wraps;
    float loss; /* the most that a minimum can lie below its nearest cell */
} search_grid;

typedef struct {
    float value;
    int cell;
} grid_minimum;

/* No two minima touch. */
PORTABLE int most_minima(int cells) {
    return cells / 2 + 1;
}

PORTABLE size_t model_table_bytes(const array_model *model) {
    return (6 * sizeof(float) + 2 * sizeof(int)) * model->pitch;
}

PORTABLE void model_point_to_tables(array_model *model, const void *tables) {
    model->positions = (const float *)tables;
    model->subarray_positions = model->positions + 3 * model->pitch;
    model->subarray = (const int *)(model->subarray_positions + 3 * model->pitch);
    model->opposite = model->subarray + model->pitch;
}

PORTABLE bool scans_azimuth(const scan_region *scan) {
    return scan->azimuth_span_deg > 0;
}

PORTABLE bool scans_elevation(const scan_region *scan) {
    return scan->elevation_span_deg > 0;
}

PORTABLE bool scans_both(const scan_region *scan) {
    return scans_azimuth(scan) && scans_elevation(scan);
}

PORTABLE int free_angles(const scan_region *scan) {
    return scans_both(scan) ? 2 : 1;
}

/* Whether it is that of a wide band's bin. */
PORTABLE bool model_is_bin(const array_model *model) {
    return model->spare_vectors > 0;
}

/* Whether MUSIC's matrix is smoothed or averaged forward and backward. The fit's never is. */
PORTABLE bool model_combines(const array_model *model) {
    return model->subarray_size < model->elements || model->forward_backward;
}

/* The array as MUSIC's scan sees it. */
PORTABLE array_model model_combined(const array_model *whole) {
    array_model model = *whole;
    float shifts = (float)(model.column_shifts * model.row_shifts);
    float sides = model.forward_backward ? 2 : 1;
    model.size = model.subarray_size;
    model.positions = model.subarray_positions;
    model.looks = sides * shifts;
    /* Overlapping subarrays average the noise as a Bartlett periodogram does. */
    model.overlap =
        sides * at_least(shifts * (float)model.size / (1.5F * (float)model.elements), 1);
    return model;
}

PORTABLE int element_of_place(const array_model *model, int place) {
    return model->size < model->elements ? model->subarray[place] : place;
}

/* At a carrier above the config's, an array that is nearly flat can tell its two sides apart. */
PORTABLE array_model model_at(const array_model *planned, float aperture) {
    array_model model = *planned;
    const float flat_wavelengths = 0.015F; /* half again what shape.c takes for flat */
    if (model.scan.thickness * aperture > flat_wavelengths) {
        model.scan.mirror = vec3_of(0, 0, 0);
        model.scan.crosses_mirror = false;
    }
    return model;
}

PORTABLE int grid_cells(const search_grid *grid) {
    return grid->azimuths * grid->elevations;
}

#endif
