/* What doad finds in a frame. NaN marks a value that is held fixed or cannot be estimated. */
#ifndef CORE_RESULT_H
#define CORE_RESULT_H

#include <stdint.h>

enum { MAX_SOURCES = 32, MAX_ALIASES = 256 /* of all a frame's sources together */ };

enum { NO_BAND = -1 };

typedef struct {
    double azimuth_deg; /* -180 to 180 */
    double elevation_deg;
} doa_direction;

typedef struct {
    doa_direction direction;
    float azimuth_sigma_deg;
    float elevation_sigma_deg;
    float snr_db;
    float peak_db;
    uint32_t first_alias; /* in the result's `aliases` */
    uint32_t alias_count;
    /* Where a wideband source's power lies. NaN for a narrowband one. */
    double frequency_hz;
    float bandwidth_hz;
    int32_t band; /* its place in the config's list of bands, or NO_BAND without a list */
} doa_source;

typedef struct {
    double from_deg, step_deg;
    uint32_t count; /* 1 where the angle is fixed */
} spectrum_axis;

/* The MUSIC spectrum on the scan's grid: `peak_db` at each direction, azimuth by azimuth. */
typedef struct {
    spectrum_axis azimuth, elevation;
    const float *values_db;
} doa_spectrum;

typedef struct {
    float noise_db;
    uint32_t source_count;
    const doa_source *sources; /* strongest first */
    const doa_direction *aliases;
    const doa_spectrum *spectrum; /* NULL unless one was asked for and is due */
} doa_result;

#endif
