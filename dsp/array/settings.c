#include "dsp/array/settings.h"

#include "core/result.h"
#include "dsp/array/response.h"
#include "dsp/music/grid.h"

enum { USUAL_MAX_SOURCES = 8 };

#define REFUSE(error, ...) error_set(error, ERROR_BAD_CONFIG, __VA_ARGS__)

static bool check_smoothing(const array_settings *self, doa_error *error) {
    uint32_t subarray = self->smoothing_columns * self->smoothing_rows;
    if (subarray == 0) {
        return true;
    }
    if (self->columns == 0) {
        return REFUSE(error, "smoothing: needs a ula or a ura, whose subarrays are all alike");
    }
    if (self->smoothing_columns > self->columns || self->smoothing_rows > self->rows ||
        subarray == self->elements) {
        return REFUSE(error, "smoothing: the subarray must be smaller than the array, of %u by %u",
                      self->columns, self->rows);
    }
    return subarray >= MIN_ELEMENTS || REFUSE(error, "smoothing: a subarray needs two elements");
}

static bool check_band(const array_settings *self, doa_error *error) {
    if (self->band_hz.count > 0 && self->offset_hz.count > 0) {
        return REFUSE(error, "wideband.offset_hz: cannot stand beside band_hz");
    }
    uint32_t rest = self->fft_size > 0 ? self->fft_size : 1;
    for (uint32_t factor = 2; factor <= 5; factor++) {
        while (rest % factor == 0) {
            rest /= factor;
        }
    }
    if (rest > 1 || self->fft_size % 2 != 0) {
        return REFUSE(
            error,
            "wideband.fft_size: must be even, with no prime factor above 5, like 512 or 960");
    }
    return true;
}

static bool check_calibration(const array_settings *self, doa_error *error) {
    if (self->wideband && (self->delay_s != NULL || self->coupling != NULL)) {
        return REFUSE(error,
                      "calibration.%s: is undone at one carrier, so a `wideband` array takes only "
                      "gain_db and phase_deg",
                      self->coupling != NULL ? "coupling" : "delay_s");
    }
    if (self->coupling != NULL && self->averaging > 0) {
        return REFUSE(error, "averaging: cannot go with a calibration that has coupling, which is "
                             "undone frame by frame; send longer frames instead");
    }
    return self->coupling == NULL || response_invert_coupling(self, NULL, error);
}

int band_count(const array_settings *self) {
    return max_int((int)(self->band_hz.count + self->offset_hz.count), 1);
}

int result_sources(const array_settings *self) {
    return min_int((int)self->max_sources * band_count(self), MAX_SOURCES);
}

static bool complete_counts(array_settings *self, doa_error *error) {
    /* A wide band has room for more sources than elements, in different bins. */
    uint32_t most =
        self->wideband ? MAX_SOURCES : (uint32_t)min_int((int)self->elements - 1, MAX_SOURCES);
    if (self->sources > most || self->max_sources > most) {
        return REFUSE(error, "%s: at most %u can be found with these %u elements",
                      self->sources > most ? "sources" : "max_sources", most, self->elements);
    }
    if (self->sources > 0 && self->max_sources > self->sources) {
        return REFUSE(error, "max_sources: cannot be above sources, which is %u", self->sources);
    }
    uint32_t least = self->sources > 0 ? self->sources : self->min_sources;
    if (least * band_count(self) > MAX_SOURCES) {
        return REFUSE(error, "%s: %u in each of %d bands are more than the %d that a result holds",
                      self->sources > 0 ? "sources" : "min_sources", least, band_count(self),
                      MAX_SOURCES);
    }
    if (self->max_sources == 0) {
        int usual = max_int(USUAL_MAX_SOURCES, (int)self->min_sources);
        self->max_sources = self->sources > 0 ? self->sources : (uint32_t)min_int((int)most, usual);
    }
    return self->min_sources <= self->max_sources ||
           REFUSE(error, "min_sources: cannot be above max_sources, which is %u",
                  self->max_sources);
}

static bool complete_scan(array_settings *self, const array_shape *shape, doa_error *error) {
    angle_range azimuth;
    angle_range elevation;
    shape_default_scan(shape, !isnan(self->heading_deg), &azimuth, &elevation);
    self->azimuth = isnan(self->azimuth.from_deg) ? azimuth : self->azimuth;
    self->elevation = isnan(self->elevation.from_deg) ? elevation : self->elevation;

    double azimuth_span = range_span_deg(self->azimuth);
    double elevation_span = range_span_deg(self->elevation);
    if (azimuth_span < 0 || azimuth_span > 360) {
        return REFUSE(error, "scan.azimuth_deg: must rise, by at most 360; to cross the seam, "
                             "write a range such as [150, 210]");
    }
    if (elevation_span < 0) {
        return REFUSE(error, "scan.elevation_deg: must rise");
    }
    double points = (azimuth_span / self->step_deg + 1) * (elevation_span / self->step_deg + 1);
    if (self->step_deg > 0 && points > MAX_GRID_POINTS) {
        return REFUSE(error, "scan.step_deg: gives %.3g directions, and the limit is %d", points,
                      MAX_GRID_POINTS);
    }
    return true;
}

static bool check_measurable(const array_settings *self, const array_shape *shape,
                             doa_error *error) {
    bool azimuth = range_span_deg(self->azimuth) > 0;
    bool elevation = range_span_deg(self->elevation) > 0;
    if (!azimuth && !elevation) {
        return REFUSE(error,
                      "scan: azimuth_deg and elevation_deg are both fixed; give one a range");
    }
    if (!elevation && fabs(self->elevation.from_deg) > 89.99) {
        return REFUSE(error, "scan.elevation_deg: there is no azimuth at the pole");
    }
    int wide = shape_in_scan(shape, self).wide;
    if (azimuth && elevation && wide < 2) {
        return REFUSE(error, "scan: a line measures only the angle to its axis, so hold "
                             "azimuth_deg or elevation_deg fixed");
    }
    return wide > 0 || REFUSE(error, "scan.%s: the elements' phases do not change along this scan",
                              azimuth ? "azimuth_deg" : "elevation_deg");
}

static bool check_symmetry(const array_settings *self, const array_shape *shape, doa_error *error) {
    int opposite[MAX_ELEMENTS];
    return !self->forward_backward || shape_pair_opposites(shape, self, opposite) ||
           REFUSE(error, "forward_backward: would move the bearings, since not every element has "
                         "a partner opposite it across the array's centre");
}

static bool check_carrier(const array_settings *self, const array_shape *shape, doa_error *error) {
    grid_rule rule = grid_rule_of(self, shape);
    search_grid grid;
    doa_error cause;
    double frequency_hz = design_frequency_hz(self);
    return frequency_hz == 0 || grid_fit(&rule, frequency_hz, &grid, &cause) ||
           REFUSE(error, "%s: %s", self->band_hz.count > 0 ? "wideband.band_hz" : "frequency_hz",
                  cause.message);
}

bool settings_complete(array_settings *self, doa_error *error) {
    if (!check_smoothing(self, error) || !check_band(self, error) ||
        !check_calibration(self, error)) {
        return false;
    }
    array_shape shape = shape_of(self);
    double size_m = fabs(shape.centre_m[0]) + fabs(shape.centre_m[1]) + fabs(shape.centre_m[2]);
    if (!(shape.extent_m > 1e-13 * size_m && isfinite(shape.extent_m))) {
        return REFUSE(error, "geometry: the elements are all in one place");
    }
    return complete_counts(self, error) && complete_scan(self, &shape, error) &&
           check_measurable(self, &shape, error) && check_symmetry(self, &shape, error) &&
           check_carrier(self, &shape, error);
}
