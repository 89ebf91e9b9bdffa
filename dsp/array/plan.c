#include "dsp/array/plan.h"

#include "dsp/array/region.h"
#include "dsp/array/response.h"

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

/* The scan, with each free angle over all that the array can tell apart. */
static scan_region whole_sky(const scan_region *scan, const array_shape *shape) {
    angle_range azimuth;
    angle_range elevation;
    shape_default_scan(shape, false, &azimuth, &elevation);
    scan_region whole = *scan;
    if (scans_azimuth(scan) && range_span_deg(azimuth) > 0) {
        whole.azimuth_from_deg = azimuth.from_deg;
        whole.azimuth_span_deg = range_span_deg(azimuth);
    }
    if (scans_elevation(scan)) {
        bool measured = range_span_deg(elevation) > 0;
        whole.elevation_from_deg = measured ? elevation.from_deg : -90;
        whole.elevation_span_deg = measured ? range_span_deg(elevation) : 180;
    }
    return whole;
}

static bool is_partial(const scan_region *scan, const scan_region *whole) {
    for (int i = 0; i < PROBES * PROBES; i++) {
        vec3 u = probe_of(whole, i);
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
    scan_region whole = whole_sky(&scan, shape);
    scan.partial = is_partial(&scan, &whole);
    scan.sky_deg[0][0] = (float)whole.azimuth_from_deg;
    scan.sky_deg[0][1] = (float)whole.azimuth_span_deg;
    scan.sky_deg[1][0] = (float)whole.elevation_from_deg;
    scan.sky_deg[1][1] = (float)whole.elevation_span_deg;
    return scan;
}

/* The subspace may go past what is reported, or the sources beyond would spoil those that are. */
static int subspace_capacity(const array_settings *settings) {
    int size = (int)settings->elements;
    int usual = max_int(8, min_int(16, size - 2));
    return min_int(size - 1,
                   max_int(max_int((int)settings->max_sources, (int)settings->sources), usual));
}

/* A source that no single bin shows leans on a bin's largest noise eigenvectors. */
enum { SPARE_VECTORS = 3 };

/* A wideband array's model is that of one bin, which counts for itself. */
static array_model model_of(const array_settings *settings, const array_shape *shape) {
    int elements = (int)settings->elements;
    int subarray =
        settings->wideband ? 0 : (int)(settings->smoothing_columns * settings->smoothing_rows);
    return (array_model){
        .elements = elements,
        .size = elements,
        .pitch = round_up(elements, ROW_MULTIPLE),
        .fixed_count = settings->wideband ? 0 : (int)settings->sources,
        .spare_vectors = settings->wideband ? SPARE_VECTORS : 0,
        .capacity = subspace_capacity(settings),
        .min_sources = settings->wideband ? 0 : (int)settings->min_sources,
        .max_sources = result_sources(settings),
        .subarray_size = subarray > 0 ? subarray : elements,
        .columns = (int)settings->columns,
        .column_shifts =
            subarray > 0 ? (int)(settings->columns - settings->smoothing_columns + 1) : 1,
        .row_shifts = subarray > 0 ? (int)(settings->rows - settings->smoothing_rows + 1) : 1,
        .forward_backward = settings->forward_backward && !settings->wideband,
        .looks = 1,
        .overlap = 1,
        .scan = region_of(settings, shape),
    };
}

static void fill_positions(const array_model *model, const array_settings *settings,
                           const array_shape *shape) {
    for (int i = 0; i < 3 * model->elements; i++) {
        int axis = i % 3;
        double centred_m = settings->positions_m[i / 3][axis] - shape->centre_m[axis];
        ((float *)model->positions)[axis * model->pitch + i / 3] =
            (float)(centred_m / shape->extent_m);
    }
}

static void fill_subarray(const array_model *model, const array_settings *settings,
                          const array_shape *shape) {
    int width = model->subarray_size < model->elements ? (int)settings->smoothing_columns : 0;
    int last = width > 0 ? model->elements - (model->row_shifts - 1) * model->columns -
                               model->column_shifts
                         : 0;
    for (int i = 0; i < model->subarray_size; i++) {
        int element = width > 0 ? i / width * model->columns + i % width : i;
        ((int *)model->subarray)[i] = element;
        ((int *)model->opposite)[i] = model->subarray_size - 1 - i;
        for (int axis = 0; axis < 3; axis++) {
            const float *row = model->positions + axis * model->pitch;
            float centre = width > 0 ? (row[0] + row[last]) / 2 : 0;
            ((float *)model->subarray_positions)[axis * model->pitch + i] = row[element] - centre;
        }
    }
    if (settings->forward_backward && width == 0) {
        shape_pair_opposites(shape, settings, (int *)model->opposite);
    }
}

static void fill_corrections(complex32 *corrections, const array_settings *settings) {
    for (uint32_t i = 0; i < settings->elements; i++) {
        double complex factor = 1 / response_of_channel(settings, i, settings->calibration_hz);
        corrections[i] = complex_of((float)creal(factor), (float)cimag(factor));
    }
}

array_plan *plan_create(const array_settings *settings) {
    array_shape shape = shape_of(settings);
    array_model model = model_of(settings, &shape);
    size_t factors =
        (size_t)settings->elements * (settings->coupling != NULL ? 1 + settings->elements : 1);
    array_plan *self =
        calloc(1, sizeof *self + sizeof(complex32) * factors + model_table_bytes(&model));
    if (self == NULL) {
        return NULL;
    }
    complex32 *corrections = (complex32 *)(self + 1);
    model_point_to_tables(&model, corrections + factors);
    fill_positions(&model, settings, &shape);
    fill_subarray(&model, settings, &shape);
    if (settings->gain_db != NULL) {
        fill_corrections(corrections, settings);
        self->corrections = corrections;
    }
    if (settings->coupling != NULL) {
        self->decoupling = corrections + settings->elements;
        if (!response_invert_coupling(settings, self->decoupling, &(doa_error){0})) {
            free(self);
            return NULL;
        }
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
