/* From the description of a geometry to its elements' positions in metres. */
#include "config/rules.h"

#include <math.h>

static const char *length_name(config_shape type) {
    if (type == GEOMETRY_CUSTOM)
        return "positions";
    return type == GEOMETRY_UCA ? "radius" : "spacing";
}

static size_t count_elements(const config_geometry *geometry) {
    if (geometry->type == GEOMETRY_CUSTOM)
        return geometry->position_count;
    return geometry->type == GEOMETRY_URA ? geometry->columns * geometry->rows : geometry->elements;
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
        for (int axis = 0; axis < 3; axis++)
            position_m[axis] = geometry->positions_m
                                   ? geometry->positions_m[element][axis]
                                   : geometry->positions_wavelengths[element][axis] * wavelength_m;
        break;
    }
}

static bool check(config_reader *reader, const config_geometry *geometry, double frequency_hz) {
    const char *length = length_name(geometry->type);
    bool in_metres = geometry->size_m > 0 || geometry->positions_m;
    bool in_wavelengths = geometry->size_wavelengths > 0 || geometry->positions_wavelengths;
    if (in_metres == in_wavelengths)
        return reader_fail(reader, NULL, "needs either %s_m or %s_wavelengths", length, length);
    if (in_wavelengths && frequency_hz == 0)
        return reader_fail(reader, NULL, "%s_wavelengths needs the array's frequency_hz", length);

    size_t elements = count_elements(geometry);
    if (elements < MIN_ELEMENTS || elements > MAX_ELEMENTS)
        return reader_fail(reader, NULL, "columns times rows must make %d to %d elements",
                           MIN_ELEMENTS, MAX_ELEMENTS);
    return true;
}

bool finish_geometry(config_reader *reader, const cJSON *json, void *owner) {
    (void)json;
    config_array *array = owner;
    const config_geometry *geometry = &array->geometry;
    array_settings *settings = &array->settings;
    if (!check(reader, geometry, settings->frequency_hz))
        return false;

    settings->elements = (uint32_t)count_elements(geometry);
    settings->columns = geometry->type == GEOMETRY_ULA ? geometry->elements : geometry->columns;
    settings->rows = geometry->type == GEOMETRY_ULA ? 1 : geometry->rows;
    settings->positions_m = reader_allocate(reader, settings->elements, sizeof(double[3]));
    if (!settings->positions_m)
        return false;

    double frequency_hz = settings->frequency_hz;
    double wavelength_m = frequency_hz > 0 ? settings->speed_mps / frequency_hz : 0;
    for (uint32_t i = 0; i < settings->elements; i++)
        place(geometry, i, wavelength_m, settings->positions_m[i]);
    return true;
}
