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
    double heading_deg; /* a bearing is this minus the azimuth, modulo 360 */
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

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these structs are little-endian");
static_assert(sizeof(doad_frame_header) == 64, "no padding");
static_assert(sizeof(doad_result_header) == 80, "no padding");
static_assert(sizeof(doad_source) == 40, "no padding");

#endif
