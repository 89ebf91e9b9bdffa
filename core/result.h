/* What doad finds in a frame. NaN marks a value that is held fixed or cannot be estimated. */
#ifndef CORE_RESULT_H
#define CORE_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_SOURCES = 32, MAX_ALIASES = 256 /* of all a frame's sources together */ };

enum { MAX_TRACKS = 64, MAX_TRACK_ALIASES = 128 /* of all tracks together */ };

enum { NO_BAND = -1, NO_TRACK = 0 };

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

/* A direction on the compass. */
typedef struct {
    double bearing_deg;  /* clockwise from north, 0 to 360 */
    double altitude_deg; /* above the horizon */
} doa_bearing;

/* One direction, as the array sees it and on the compass. */
typedef struct {
    doa_direction direction;
    doa_bearing compass;
} doa_sighting;

typedef struct {
    uint64_t id;
    doa_sighting sighting;
    float azimuth_sigma_deg, elevation_sigma_deg;
    float azimuth_rate_dps, elevation_rate_dps; /* without the platform's own turning */
    double age_s;
    double frequency_hz;  /* of a wideband source */
    uint32_t first_alias; /* in the result's `track_aliases` */
    uint32_t alias_count;
    bool coasting;
} doa_track;

typedef struct {
    double from_deg, step_deg;
    uint32_t count; /* 1 where the angle is fixed */
} spectrum_axis;

enum { BAND_MAP_ROWS = 96, BAND_MAP_COLUMNS = 184 };

/* A wideband spectrum, frequency by frequency, along the azimuth or else the elevation. Each value
 * is the highest of the bins and directions that it stands for. */
typedef struct {
    spectrum_axis angle;
    uint32_t rows;
    double frequencies_hz[BAND_MAP_ROWS];
    float values_db[BAND_MAP_ROWS * BAND_MAP_COLUMNS];
} band_map;

/* The MUSIC spectrum on the scan's grid: `peak_db` at each direction, azimuth by azimuth. */
typedef struct {
    spectrum_axis azimuth, elevation;
    const float *values_db;
    const band_map *by_frequency; /* NULL unless it was asked for, and there are several bins */
} doa_spectrum;

typedef struct {
    float noise_db;
    uint32_t source_count;
    const doa_source *sources; /* strongest first */
    const doa_direction *aliases;
    const doa_spectrum *spectrum; /* NULL unless one was asked for and is due */
    /* Beside the sources and the aliases. NULL where the heading alone gives them, so read them
     * with answer_source() and answer_alias(). */
    const doa_bearing *source_bearings, *alias_bearings;
    uint32_t track_count;
    const doa_track *tracks; /* oldest first; NULL without tracking */
    const doa_sighting *track_aliases;
    const uint64_t *source_tracks; /* beside the sources; NULL without tracking */
} doa_result;

/* Whether it has lists beside its sources and their aliases. */
static inline bool result_has_additions(const doa_result *result) {
    return result->tracks != NULL || result->source_bearings != NULL;
}

/* The id of the track that a source feeds, or NO_TRACK. */
static inline uint64_t result_track_of(const doa_result *result, uint32_t rank) {
    return result->source_tracks != NULL ? result->source_tracks[rank] : (uint64_t)NO_TRACK;
}

static inline size_t aliases_of(const doa_source *sources, uint32_t count) {
    return count > 0 ? sources[count - 1].first_alias + sources[count - 1].alias_count : 0;
}

static inline size_t track_aliases_of(const doa_track *tracks, uint32_t count) {
    return count > 0 ? tracks[count - 1].first_alias + tracks[count - 1].alias_count : 0;
}

#endif
