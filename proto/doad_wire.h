/* The bytes that doad takes in and sends out. Stands alone, so that a client can copy it.
 * All is little-endian. A message has no alignment: memcpy these structs in and out. */
#ifndef DOAD_WIRE_H
#define DOAD_WIRE_H

#include <assert.h>
#include <stdint.h>

#define DOAD_FRAME_MAGIC "DOAF"
#define DOAD_RESULT_MAGIC "DOAR"

enum { DOAD_FRAME_VERSION = 1, DOAD_RESULT_VERSION = 1 };
enum { DOAD_SNAPSHOTS, DOAD_COVARIANCE, DOAD_POSE };
enum { DOAD_CF32, DOAD_CF64, DOAD_CI16, DOAD_CI8, DOAD_CU8, DOAD_F32, DOAD_I16, DOAD_I32 };
enum { DOAD_BY_CHANNEL, DOAD_INTERLEAVED };

/* A frame's extension is a list of doubles, in this order. One that is NaN or missing is not
 * stated. */
enum { DOAD_HEADING_DEG, DOAD_PITCH_DEG, DOAD_ROLL_DEG, DOAD_DOPPLER_CYCLES };
enum { DOAD_MAX_EXTENSION_BYTES = 4096 };

/* The extension follows it, and then the samples. A pose has 0 channels and 0 snapshots. */
typedef struct {
    char magic[4];
    uint8_t version;
    uint8_t kind;
    uint8_t sample_type;
    uint8_t layout;
    uint32_t array_id;
    uint32_t channels;
    uint32_t snapshots; /* for a covariance, how many were averaged */
    union {
        uint32_t extension_bytes; /* a multiple of 8 */
        uint32_t reserved;        /* its name in version 0.1 */
    };
    uint64_t sequence;
    int64_t time_ns;
    double frequency_hz;   /* 0 takes the config's */
    double sample_rate_hz; /* needed for wideband only */
    uint64_t tag;
} doad_frame_header;

/* A binary result: this, its sources, then their aliases. NaN marks a value that JSON leaves out.
 * Each of the three may gain fields at its end, so step by the sizes given here, not by sizeof.
 * `version` changes only if a field moves or changes its meaning. */
typedef struct {
    char magic[4];
    uint32_t bytes; /* of the whole result */
    uint64_t sequence;
    uint16_t version;
    uint16_t header_bytes;
    uint16_t source_bytes;
    uint16_t alias_bytes;
    uint64_t index;
    int64_t time_ns;
    uint64_t tag;
    double frequency_hz;
    double heading_deg; /* in the short form, a bearing is this minus the azimuth */
    uint32_t array_id;
    float noise_db;
    uint32_t source_count;
    uint32_t alias_count;
} doad_result_header;

typedef struct {
    double azimuth_deg;
    double elevation_deg;
} doad_direction;

typedef struct {
    doad_direction direction;
    float azimuth_sigma_deg;
    float elevation_sigma_deg;
    float snr_db;
    float peak_db;
    uint32_t first_alias; /* among the result's aliases */
    uint32_t alias_count;
} doad_source;

/* A result with a wideband source, a pitch or roll, or tracking has the long form. Its header and
 * each source are followed by their tails, and each alias is a long one. The tracks come behind the
 * sources' aliases, and the tracks' own aliases last. */
typedef struct {
    uint16_t track_bytes;
    uint16_t tracking; /* 0 where it is off */
    uint32_t track_count;
    uint32_t track_alias_count;
    uint32_t reserved; /* 0 */
} doad_result_tail;

typedef struct {
    double bearing_deg;
    double altitude_deg;
} doad_bearing;

typedef struct {
    doad_bearing compass;
    double frequency_hz;
    float bandwidth_hz;
    int32_t band;   /* -1 for none */
    uint64_t track; /* 0 for none */
} doad_source_tail;

typedef struct {
    doad_direction direction;
    doad_bearing compass;
} doad_long_alias;

typedef struct {
    uint64_t id;
    doad_direction direction;
    doad_bearing compass;
    float azimuth_sigma_deg;
    float elevation_sigma_deg;
    float azimuth_rate_dps;
    float elevation_rate_dps;
    double age_s;
    double frequency_hz;
    uint32_t first_alias; /* among the tracks' aliases */
    uint16_t alias_count;
    uint16_t coasting;
} doad_track;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these structs are little-endian");
static_assert(sizeof(doad_frame_header) == 64, "no padding");
static_assert(sizeof(doad_result_header) == 80, "no padding");
static_assert(sizeof(doad_source) == 40, "no padding");
static_assert(sizeof(doad_source_tail) == 40, "no padding");
static_assert(sizeof(doad_track) == 80, "no padding");

#endif
