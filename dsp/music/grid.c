#include "dsp/music/grid.h"

#include "dsp/music/sky.h"

/* In wavelengths. Beyond these, float no longer holds the phases well enough. */
static const double LEAST_APERTURE = 1e-3;
static const double MOST_APERTURE = 1e4;

grid_rule grid_rule_of(const array_settings *settings, const array_shape *shape) {
    angle_range elevation = settings->elevation;
    double across = sqrt(fmax(shape_from_above(shape).variance[0], 0));
    double upward = sqrt(shape->covariance[2][2]);
    double steepest = fmax(-elevation.from_deg, elevation.to_deg) / DEGREES_PER_RADIAN;
    double flattest = fmax(fmax(elevation.from_deg, -elevation.to_deg), 0) / DEGREES_PER_RADIAN;
    return (grid_rule){
        .azimuth = {settings->azimuth, across * cos(flattest)},
        .elevation = {elevation, fmin(across * sin(steepest) + upward * cos(flattest), 1)},
        .step_deg = settings->step_deg,
        .aperture_per_hz = shape->extent_m / settings->speed_mps,
    };
}

typedef struct {
    double cells;
    float first_turns, step_turns;
    double half_cell_phase;
} fitted_axis;

static fitted_axis fit_axis(const grid_axis *axis, double step_deg, double aperture, bool both) {
    double phase_per_deg = TWO_PI * aperture * axis->extent / DEGREES_PER_RADIAN;
    double width_deg = widest_cell_deg((float)phase_per_deg, both);
    if (step_deg > 0) {
        width_deg = step_deg <= width_deg ? step_deg * floor(width_deg / step_deg)
                                          : step_deg / ceil(step_deg / width_deg);
    }
    double span_deg = range_span_deg(axis->range);
    double cells = fmax(ceil(span_deg / width_deg - 1e-9), 1);
    width_deg = span_deg / cells;
    return (fitted_axis){cells, (float)((axis->range.from_deg + width_deg / 2) / 360),
                         (float)(width_deg / 360), phase_per_deg * width_deg / 2};
}

bool grid_fit(const grid_rule *rule, double frequency_hz, search_grid *grid, doa_error *error) {
    /* Rounded as the frame's own is, so that frames of equal aperture have equal grids. */
    double aperture = (float)fmin(rule->aperture_per_hz * frequency_hz, 1e30);
    if (!(aperture >= LEAST_APERTURE && aperture <= MOST_APERTURE)) {
        return error_set(
            error, ERROR_BAD_FREQUENCY,
            "at %.6g Hz the array's rms extent is %.3g wavelengths, and it must be "
            "from %g to %g; check the units of the carrier, the speed and the geometry",
            frequency_hz, aperture, LEAST_APERTURE, MOST_APERTURE);
    }
    bool both =
        range_span_deg(rule->azimuth.range) > 0 && range_span_deg(rule->elevation.range) > 0;
    fitted_axis azimuth = fit_axis(&rule->azimuth, rule->step_deg, aperture, both);
    fitted_axis elevation = fit_axis(&rule->elevation, rule->step_deg, aperture, both);
    if (azimuth.cells * elevation.cells > MAX_GRID_POINTS) {
        return error_set(error, ERROR_TOO_LARGE,
                         "at %.6g Hz the beam is so narrow that the scan takes %.3g directions, "
                         "and the limit is %d; narrow the scan",
                         frequency_hz, azimuth.cells * elevation.cells, MAX_GRID_POINTS);
    }
    *grid = (search_grid){
        .azimuths = (int)azimuth.cells,
        .elevations = (int)elevation.cells,
        .azimuth_turns = azimuth.first_turns,
        .azimuth_step_turns = azimuth.step_turns,
        .elevation_turns = elevation.first_turns,
        .elevation_step_turns = elevation.step_turns,
        .wraps = range_span_deg(rule->azimuth.range) == 360,
        .loss = cell_loss((float)(azimuth.half_cell_phase + elevation.half_cell_phase)),
    };
    return true;
}
