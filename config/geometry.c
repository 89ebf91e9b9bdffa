/* From the description of a geometry to its elements' positions in metres. */
#include "config/rules.h"

#include <math.h>

static size_t count_elements(const config_geometry *geometry) {
    switch (geometry->type) {
    case GEOMETRY_CUSTOM:
        return geometry->positions.count;
    case GEOMETRY_MIMO:
        return geometry->transmitters.count * geometry->receivers.count;
    case GEOMETRY_URA:
        return (size_t)geometry->columns * geometry->rows;
    default:
        return geometry->elements;
    }
}

static void add_point(const config_points *points, size_t index, double wavelength_m,
                      double position_m[3]) {
    for (int axis = 0; axis < 3; axis++) {
        position_m[axis] +=
            points->m ? points->m[index][axis] : points->wavelengths[index][axis] * wavelength_m;
    }
}

static void place(const config_geometry *geometry, uint32_t element, double wavelength_m,
                  double position_m[3]) {
    double size_m = geometry->size_m + geometry->size_wavelengths * wavelength_m;
    switch (geometry->type) {
    case GEOMETRY_ULA:
        position_m[geometry->axis] = element * size_m;
        break;
    case GEOMETRY_UCA: {
        double angle = (geometry->clockwise ? -2 : 2) * M_PI * element / geometry->elements;
        position_m[ALONG_X] = size_m * cos(angle);
        position_m[ALONG_Y] = size_m * sin(angle);
        break;
    }
    case GEOMETRY_URA: {
        config_axis first = geometry->plane == IN_PLANE_XY ? ALONG_X : ALONG_Y;
        uint32_t column = element % geometry->columns, row = element / geometry->columns;
        position_m[first] = column * size_m;
        position_m[first + 1] = row * size_m;
        break;
    }
    case GEOMETRY_CUSTOM:
        add_point(&geometry->positions, element, wavelength_m, position_m);
        break;
    case GEOMETRY_MIMO:
        add_point(&geometry->transmitters, element / geometry->receivers.count, wavelength_m,
                  position_m);
        add_point(&geometry->receivers, element % geometry->receivers.count, wavelength_m,
                  position_m);
        break;
    }
}

static bool check_unit(config_reader *reader, const char *length, bool in_metres,
                       bool in_wavelengths, double frequency_hz) {
    if (in_metres == in_wavelengths) {
        return reader_fail(reader, NULL, "needs either %s_m or %s_wavelengths", length, length);
    }
    return in_metres || frequency_hz > 0 ||
           reader_fail(reader, NULL, "%s_wavelengths needs the array's frequency_hz", length);
}

static bool check_points(config_reader *reader, const char *name, const config_points *points,
                         double frequency_hz) {
    return check_unit(reader, name, points->m, points->wavelengths, frequency_hz);
}

static bool check_lengths(config_reader *reader, const config_geometry *geometry,
                          double frequency_hz) {
    switch (geometry->type) {
    case GEOMETRY_CUSTOM:
        return check_points(reader, "positions", &geometry->positions, frequency_hz);
    case GEOMETRY_MIMO:
        return check_points(reader, "transmitters", &geometry->transmitters, frequency_hz) &&
               check_points(reader, "receivers", &geometry->receivers, frequency_hz);
    default:
        return check_unit(reader, geometry->type == GEOMETRY_UCA ? "radius" : "spacing",
                          geometry->size_m > 0, geometry->size_wavelengths > 0, frequency_hz);
    }
}

static bool check_count(config_reader *reader, const config_geometry *geometry) {
    size_t elements = count_elements(geometry);
    return (elements >= MIN_ELEMENTS && elements <= MAX_ELEMENTS) ||
           reader_fail(reader, NULL, "%s must make %d to %d elements",
                       geometry->type == GEOMETRY_MIMO ? "transmitters times receivers"
                                                       : "columns times rows",
                       MIN_ELEMENTS, MAX_ELEMENTS);
}

bool finish_geometry(config_reader *reader, const cJSON *json, void *owner) {
    (void)json;
    config_array *array = owner;
    const config_geometry *geometry = &array->geometry;
    array_settings *settings = &array->settings;
    if (!check_lengths(reader, geometry, settings->frequency_hz) ||
        !check_count(reader, geometry)) {
        return false;
    }

    settings->elements = (uint32_t)count_elements(geometry);
    settings->columns = geometry->type == GEOMETRY_ULA ? geometry->elements : geometry->columns;
    settings->rows = geometry->type == GEOMETRY_ULA ? 1 : geometry->rows;
    settings->receivers = (uint32_t)geometry->receivers.count;
    settings->positions_m = reader_allocate(reader, settings->elements, sizeof(double[3]));
    if (!settings->positions_m)
        return false;

    double frequency_hz = settings->frequency_hz;
    double wavelength_m = frequency_hz > 0 ? settings->speed_mps / frequency_hz : 0;
    for (uint32_t i = 0; i < settings->elements; i++)
        place(geometry, i, wavelength_m, settings->positions_m[i]);
    return true;
}
