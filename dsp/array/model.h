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
    vec3 metric[3];      /* the positions' covariance, with no extent along `mirror` */
} scan_region;

typedef struct {
    int elements;
    int size; /* of the matrix that is solved: a subarray's elements under smoothing */
    int pitch;

    int fixed_count; /* 0 counts the sources */
    int capacity;    /* the largest signal subspace */
    int max_sources;

    /* Smoothing averages a subarray over these shifts, which are 1 by 1 without it. */
    int columns;
    int column_shifts, row_shifts;
    bool forward_backward;
    float looks;          /* rank that each snapshot adds to the matrix */
    float overlap;        /* how many of those looks carry the noise of one independent look */
    float precision_gain; /* of all the looks over one, in the variance of an angle */
    float error_axes;     /* how many axes' worth of the channels' errors shows in a peak's null */

    scan_region scan;

    /* These tables lie back to back. */
    const float *positions; /* rows of x, y and z, centred, in units of their widest rms extent */
    const int *subarray;    /* the element at each place of the first subarray */
    const int *opposite;    /* each element's partner across the centre, for forward-backward */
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
    return (3 * sizeof(float) + 2 * sizeof(int)) * model->pitch;
}

PORTABLE void model_point_to_tables(array_model *model, const void *tables) {
    model->positions = (const float *)tables;
    model->subarray = (const int *)(model->positions + 3 * model->pitch);
    model->opposite = model->subarray + model->pitch;
}

PORTABLE bool scans_azimuth(const scan_region *scan) {
    return scan->azimuth_span_deg > 0;
}

PORTABLE bool scans_elevation(const scan_region *scan) {
    return scan->elevation_span_deg > 0;
}

PORTABLE bool model_smooths(const array_model *model) {
    return model->size < model->elements;
}

PORTABLE bool model_combines(const array_model *model) {
    return model_smooths(model) || model->forward_backward;
}

/* Whether one of the subarrays has this element at place `i`. */
PORTABLE bool shifts_reach(const array_model *model, int i, int element) {
    int rows = element / model->columns - model->subarray[i] / model->columns;
    int columns = element % model->columns - model->subarray[i] % model->columns;
    return rows >= 0 && rows < model->row_shifts && columns >= 0 && columns < model->column_shifts;
}

/* At a carrier above the config's, an array that is nearly flat can tell its two sides apart. */
PORTABLE array_model model_at(const array_model *planned, float aperture) {
    array_model model = *planned;
    if (model.scan.thickness * aperture > 0.015F) {
        model.scan.mirror = vec3_of(0, 0, 0);
        model.scan.crosses_mirror = false;
    }
    return model;
}

PORTABLE int grid_cells(const search_grid *grid) {
    return grid->azimuths * grid->elevations;
}

#endif
