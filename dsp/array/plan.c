#include "dsp/array/plan.h"

#include "dsp/array/region.h"

#include <stdlib.h>

static vec3 vec3_from(const double v[3]) {
    return vec3_of((float)v[0], (float)v[1], (float)v[2]);
}

static vec3 toward(double azimuth_deg, double elevation_deg) {
    double unit[3];
    unit_toward(azimuth_deg, elevation_deg, unit);
    return vec3_from(unit);
}

static vec3 point_in_scan(const scan_region *scan, double azimuth_share, double elevation_share) {
    return toward(scan->azimuth_from_deg + azimuth_share * scan->azimuth_span_deg,
                  scan->elevation_from_deg + elevation_share * scan->elevation_span_deg);
}

/* The scan's shape is judged on this many points each way. */
enum { PROBES = 13 };

static vec3 probe_of(const scan_region *scan, int index) {
    int column = index / PROBES;
    return point_in_scan(scan, column / (PROBES - 1.0), index % PROBES / (PROBES - 1.0));
}

static bool crosses_mirror(const scan_region *scan) {
    for (int i = 0; i < PROBES * PROBES; i++) {
        if (vec3_dot(probe_of(scan, i), scan->mirror) < -1e-6F) {
            return true;
        }
    }
    return false;
}

static void set_mirror(scan_region *scan, vec3 normal) {
    /* The whole sphere has no middle, and a plane that is not upright reports its upper side. */
    if (scan->azimuth_span_deg == 360 && scan->elevation_span_deg == 180 &&
        fabsf(normal.z) > 0.01F) {
        scan->middle = vec3_of(0, 0, 1);
    }
    scan->mirror = vec3_scaled(normal, vec3_dot(normal, scan->middle) < 0 ? -1.0F : 1.0F);
    scan->crosses_mirror = crosses_mirror(scan);
}

static bool holds(const scan_region *scan, vec3 u) {
    placement place = region_place(scan, u);
    return place.beyond_elevation_deg < 2 && place.beyond_azimuth_deg * hypotf(u.x, u.y) < 2;
}

static bool is_partial(const scan_region *scan, const array_shape *shape) {
    angle_range azimuth;
    angle_range elevation;
    shape_default_scan(shape, false, &azimuth, &elevation);
    scan_region whole = *scan;
    if (scans_azimuth(scan)) {
        whole.azimuth_from_deg = azimuth.from_deg;
        whole.azimuth_span_deg = range_span_deg(azimuth);
    }
    if (scans_elevation(scan)) {
        whole.elevation_from_deg = elevation.from_deg;
        whole.elevation_span_deg = range_span_deg(elevation);
    }
    for (int i = 0; i < PROBES * PROBES; i++) {
        vec3 u = probe_of(&whole, i);
        if (!holds(scan, u) && !holds(scan, region_mirrored(scan, u))) {
            return true;
        }
    }
    return false;
}

static scan_region region_of(const array_settings *settings, const array_shape *shape) {
    scan_region scan = {
        .azimuth_from_deg = settings->azimuth.from_deg,
        .azimuth_span_deg = range_span_deg(settings->azimuth),
        .elevation_from_deg = settings->elevation.from_deg,
        .elevation_span_deg = range_span_deg(settings->elevation),
        .facing = toward(settings->azimuth.from_deg, 0),

    };
    scan.middle = point_in_scan(&scan, 0.5, 0.5);
    shape_axes axes = shape_in_scan(shape, settings);
    for (int i = 0; i < 3 * axes.wide; i++) {
        const double *axis = axes.axis[i / 3];
        float weight = (float)(axes.variance[i / 3] * axis[i % 3]);
        scan.metric[i % 3] = vec3_plus(scan.metric[i % 3], weight, vec3_from(axis));
    }
    if (axes.wide < axes.count) {
        set_mirror(&scan, vec3_from(axes.axis[axes.wide]));
        scan.thickness = (float)sqrt(fmax(axes.variance[axes.wide], 0));
    }
    scan.partial = is_partial(&scan, shape);
    return scan;
}

/* How much averaging over `shifts` subarrays of `length` lowers the noise that an angle sees, which
 * weighs the elements by a ramp along the angle's axis and evenly across it. */
static double shifting_gain(int length, int shifts, bool ramp) {
    double alone = 0;
    double shifted = 0;
    double window = 0;
    for (int i = 0; i < length + shifts - 1; i++) {
        double entering = ramp ? i - (length - 1) / 2.0 : 1;
        double leaving = ramp ? entering - shifts : 1;
        window += (i < length ? entering : 0) - (i >= shifts ? leaving : 0);
        alone += i < length ? entering * entering : 0;
        shifted += window * window;
    }
    return alone * shifts * shifts / shifted;
}

static void set_smoothing(array_model *model, const array_settings *settings) {
    int columns = (int)settings->smoothing_columns;
    int rows = (int)settings->smoothing_rows;
    model->columns = (int)settings->columns;

    model->column_shifts = model->columns - columns + 1;
    model->row_shifts = (int)settings->rows - rows + 1;
    model->looks = (float)(model->column_shifts * model->row_shifts);
    /* Overlapping subarrays average the noise as a Bartlett periodogram does. */
    model->overlap =
        at_least(model->looks * (float)model->size / (1.5F * (float)model->elements), 1);

    double along_rows = shifting_gain(columns, model->column_shifts, columns > 1) *
                        shifting_gain(rows, model->row_shifts, columns == 1);
    double along_columns = shifting_gain(columns, model->column_shifts, rows == 1) *
                           shifting_gain(rows, model->row_shifts, rows > 1);
    model->precision_gain = (float)sqrt(along_rows * along_columns);

    /* Errors that are even across the subarray only scale a steering vector. A ramp of phase only
     * turns it, and forward-backward averaging cancels one of gain. */
    double even = 1 / (shifting_gain(columns, model->column_shifts, false) *
                       shifting_gain(rows, model->row_shifts, false));
    double ramps = 1 / along_rows + (rows > 1 && columns > 1 ? 1 / along_columns : 0);
    double hidden = even + ramps * (model->forward_backward ? 1 : 0.5);
    model->error_axes = (float)fmax(model->size / model->looks - hidden, 1e-9);
}

/* The count may go past what is reported, or the sources beyond would spoil those that are. */
static int subspace_capacity(const array_settings *settings, int size) {
    int usual = max_int(8, min_int(16, size - 2));
    return settings->sources > 0 ? (int)settings->sources
                                 : min_int(size - 1, max_int((int)settings->max_sources, usual));
}

static array_model model_of(const array_settings *settings, const array_shape *shape) {
    array_model model = {
        .elements = (int)settings->elements,
        .size = (int)shape->size,
        .pitch = round_up((int)shape->size, ROW_MULTIPLE),
        .fixed_count = (int)settings->sources,
        .capacity = subspace_capacity(settings, (int)shape->size),
        .max_sources = (int)settings->max_sources,
        .column_shifts = 1,
        .row_shifts = 1,
        .forward_backward = settings->forward_backward,
        .looks = 1,
        .overlap = 1,
        .error_axes = (float)shape->size - 1,
        .precision_gain = 1,
        .scan = region_of(settings, shape),
    };
    if (model.size < model.elements) {
        set_smoothing(&model, settings);
    }
    if (model.forward_backward) {
        model.looks *= 2;
        model.overlap *= 2;
        model.error_axes /= 2;
    }
    return model;
}

static void fill_tables(const array_model *model, const array_settings *settings,
                        const array_shape *shape) {
    for (uint32_t i = 0; i < shape->size; i++) {
        uint32_t element = shape_element(settings, i);
        ((int *)model->subarray)[i] = (int)element;
        for (int axis = 0; axis < 3; axis++) {
            double centred_m = settings->positions_m[element][axis] - shape->centre_m[axis];
            ((float *)model->positions)[axis * model->pitch + i] =
                (float)(centred_m / shape->extent_m);
        }
    }
    if (settings->forward_backward) {
        shape_pair_opposites(shape, settings, (int *)model->opposite);
    }
}

static void fill_corrections(complex32 *corrections, const array_settings *settings) {
    for (uint32_t i = 0; i < settings->elements; i++) {
        double gain = pow(10, -settings->gain_db[i] / 20);
        double phase = -settings->phase_deg[i] / DEGREES_PER_RADIAN;
        corrections[i] = complex_of((float)(gain * cos(phase)), (float)(gain * sin(phase)));
    }
}

array_plan *plan_create(const array_settings *settings) {
    array_shape shape = shape_of(settings);
    array_model model = model_of(settings, &shape);
    array_plan *self = calloc(1, sizeof *self + sizeof(complex32) * settings->elements +
                                     model_table_bytes(&model));
    if (self == NULL) {
        return NULL;
    }
    complex32 *corrections = (complex32 *)(self + 1);
    model_point_to_tables(&model, corrections + settings->elements);
    fill_tables(&model, settings, &shape);
    if (settings->gain_db != NULL) {
        fill_corrections(corrections, settings);
        self->corrections = corrections;
    }
    for (uint32_t i = 0; i < settings->elements; i++) {
        uint32_t needed = 1 + (settings->channels != NULL ? settings->channels[i] : i);
        self->least_channels = needed > self->least_channels ? needed : self->least_channels;
    }

    self->settings = settings;
    self->model = model;
    self->grid = grid_rule_of(settings, &shape);
    return self;
}

void plan_destroy(array_plan *self) {
    free(self);
}
