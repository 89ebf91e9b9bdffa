#include "dsp/cpu/spectrum.h"

#include "dsp/cpu/kernels.h"

/* The scan's cheap form of the null spectrum is rounding below this. */
static const float DEEPEST_NULL = 1e-6F;
/* An automatic grid is finer than the search's cells, as long as it stays below this. */
static const double MOST_AUTOMATIC_POINTS = 1 << 18;

static double automatic_step_deg(const search_grid *cells, float cell_turns) {
    bool both = cells->azimuth_step_turns > 0 && cells->elevation_step_turns > 0;
    double room = MOST_AUTOMATIC_POINTS / grid_cells(cells);
    double finer = fmax(1, both ? fmin(4, sqrt(room)) : fmin(8, room));
    return 1 / ceil(finer / (360 * cell_turns)); /* a whole fraction of a degree */
}

static spectrum_axis axis_of(angle_range range, double step_deg, const search_grid *cells,
                             float cell_turns) {
    double span_deg = range_span_deg(range);
    if (span_deg == 0) {
        return (spectrum_axis){range.from_deg, 0, 1};
    }
    step_deg = step_deg > 0 ? step_deg : automatic_step_deg(cells, cell_turns);
    /* A full circle leaves out its last point, which is its first. */
    double steps = floor(span_deg / step_deg + (span_deg == 360 ? -1e-9 : 1e-9));
    return (spectrum_axis){range.from_deg, step_deg, (uint32_t)steps + 1};
}

static spectrum_axis axis_for_screen(spectrum_axis axis, spectrum_axis other) {
    uint32_t stride = spectrum_screen_stride(axis, other);
    return (spectrum_axis){axis.from_deg, axis.step_deg * stride, (axis.count - 1) / stride + 1};
}

static search_grid grid_of(const doa_spectrum *spectrum) {
    return (search_grid){
        .azimuths = (int)spectrum->azimuth.count,
        .elevations = (int)spectrum->elevation.count,
        .azimuth_turns = (float)(spectrum->azimuth.from_deg / 360),
        .azimuth_step_turns = (float)(spectrum->azimuth.step_deg / 360),
        .elevation_turns = (float)(spectrum->elevation.from_deg / 360),
        .elevation_step_turns = (float)(spectrum->elevation.step_deg / 360),
    };
}

/* Returns how many of the spectrum's points, one after another, a column stands for. The values are
 * the depths of nulls until the map ends. */
static size_t map_begin(band_map *map, const doa_spectrum *spectrum, int bins) {
    bool along_azimuth = spectrum->azimuth.count > 1;
    spectrum_axis angle = along_azimuth ? spectrum->azimuth : spectrum->elevation;
    uint32_t width = (angle.count + BAND_MAP_COLUMNS - 1) / BAND_MAP_COLUMNS;
    map->angle = spectrum_axis_of_blocks(angle, width);
    map->rows = (uint32_t)min_int(bins, BAND_MAP_ROWS);
    for (size_t i = 0; i < map->rows * map->angle.count; i++) {
        map->values_db[i] = 1;
    }
    return width * (along_azimuth ? spectrum->elevation.count : 1);
}

static void map_add_bin(band_map *map, size_t row, const float *nulls, size_t points,
                        size_t block) {
    float *deepest = map->values_db + row * map->angle.count;
    for (size_t first = 0; first < points; first += block, deepest++) {
        for (size_t i = first; i < first + block && i < points; i++) {
            *deepest = at_most(nulls[i], *deepest);
        }
    }
}

static void map_end(band_map *map, const array_plan *plan, const backend_view *view, int bins) {
    for (size_t i = 0; i < map->rows * map->angle.count; i++) {
        map->values_db[i] = -decibels(at_least(map->values_db[i], DEEPEST_NULL));
    }
    for (size_t row = 0; row < map->rows; row++) {
        size_t middle = ((2 * row + 1) * bins) / (2 * map->rows);
        map->frequencies_hz[row] = view->frames[middle].aperture / plan->grid.aperture_per_hz;
    }
}

bool spectrum_make(const array_plan *plan, const backend_view *view, int bins,
                   spectrum_request request, work_buffer *memory, doa_spectrum *out) {
    const array_settings *settings = plan->settings;
    const array_model scanned = model_combined(&plan->model);
    const array_model *model = &scanned;
    const cpu_kernels *kernels = cpu_kernels_best();
    const search_grid *cells = &view->frames->grid;
    out->azimuth = axis_of(settings->azimuth, settings->step_deg, cells, cells->azimuth_step_turns);
    out->elevation =
        axis_of(settings->elevation, settings->step_deg, cells, cells->elevation_step_turns);
    if (request.for_screen) {
        out->azimuth = axis_for_screen(out->azimuth, out->elevation);
        out->elevation = axis_for_screen(out->elevation, out->azimuth);
    }
    staged_frame frame = {.grid = grid_of(out)};
    size_t points = grid_cells(&frame.grid);
    size_t padded = round_up((int)points, ROW_MULTIPLE);
    if (!work_reserve(memory, 2 * sizeof(float) * padded + kernels->scratch_bytes(model))) {
        return false;
    }
    float *values = memory->data;
    float *nulls = values + padded;
    memset(values, 0, sizeof(float) * points);
    band_map *map = bins > 1 ? request.by_frequency : NULL;
    size_t block = map != NULL ? map_begin(map, out, bins) : 0;
    for (int bin = 0; bin < bins; bin++) {
        if (request.cancelled != NULL && *request.cancelled) {
            return false;
        }
        const subspace *signal = subspace_at(view->subspaces, model, bin);
        frame.aperture = view->frames[bin].aperture;
        if (signal->count > 0) {
            kernels->scan(model, &frame, signal, nulls, nulls + padded);
        }
        if (signal->count > 0 && map != NULL) {
            map_add_bin(map, (size_t)bin * map->rows / bins, nulls, points, block);
        }
        for (size_t i = 0; i < points; i++) {
            values[i] += signal->count > 0 ? 1 / clamp(nulls[i], DEEPEST_NULL, 1) : 1;
        }
    }
    for (size_t i = 0; i < points; i++) {
        values[i] = 10 * log10f(values[i] / (float)bins);
    }
    if (map != NULL) {
        map_end(map, plan, view, bins);
    }
    out->values_db = values;
    out->by_frequency = map;
    return true;
}
