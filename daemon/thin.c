#include "daemon/thin.h"

#include <math.h>
#include <stddef.h>

static void raise_column(float *thin, const float *full, uint32_t rows, uint32_t height) {
    for (uint32_t first = 0; first < rows; first += height, thin++)
        for (uint32_t row = first; row < first + height && row < rows; row++)
            *thin = full[row] > *thin ? full[row] : *thin;
}

doa_spectrum thin_spectrum(const doa_spectrum *full, float values_db[THIN_POINTS]) {
    uint32_t width = spectrum_screen_stride(full->azimuth, full->elevation);
    uint32_t height = spectrum_screen_stride(full->elevation, full->azimuth);
    doa_spectrum thin = {spectrum_axis_of_blocks(full->azimuth, width),
                         spectrum_axis_of_blocks(full->elevation, height), values_db,
                         full->by_frequency};
    for (uint32_t i = 0; i < thin.azimuth.count * thin.elevation.count; i++)
        values_db[i] = -INFINITY;
    for (size_t column = 0; column < full->azimuth.count; column++)
        raise_column(values_db + column / width * thin.elevation.count,
                     full->values_db + column * full->elevation.count, full->elevation.count,
                     height);
    return thin;
}
