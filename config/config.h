/* The config file as plain structs: validated, with every default filled in. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "core/frame.h"
#include "dsp/array/settings.h"

#include <stdio.h>
#include <sys/socket.h>

enum {
    MAX_CONFIG_BYTES = 16 << 20,
    MAX_ARRAYS = 4096,
    MAX_SOCKETS = 64, /* inputs, and outputs again */
    MAX_PEER_KEYS = 1024,
    MAX_HOSTS = 64,
    MAX_THREADS = 1024,
    MAX_CHANNELS = 65536, /* that `channels` can pick from */
    MAX_NAME_LENGTH = 64,
    CURVE_KEY_LENGTH = 40, /* in Z85 */
};

typedef enum { SOLVER_AUTO, SOLVER_LIBRARY } config_solver;
typedef enum { OVERLOAD_BLOCK, OVERLOAD_DROP_OLDEST } config_overload;
typedef enum { SOCKET_PULL, SOCKET_SUB, SOCKET_PUB, SOCKET_PUSH } config_socket_type;
typedef enum { ENCODING_JSON, ENCODING_BINARY } config_encoding;
typedef enum {
    GEOMETRY_ULA,
    GEOMETRY_UCA,
    GEOMETRY_URA,
    GEOMETRY_CUSTOM,
    GEOMETRY_MIMO
} config_shape;
typedef enum { ALONG_X, ALONG_Y, ALONG_Z } config_axis;
typedef enum { IN_PLANE_YZ, IN_PLANE_XY } config_plane;

/* One of the two lists is NULL. */
typedef struct {
    size_t count;
    double (*m)[3], (*wavelengths)[3];
} config_points;

/* The geometry as the user described it. `array_settings` has the positions that follow. */
typedef struct {
    config_shape type;
    uint32_t elements, columns, rows;
    config_axis axis;
    config_plane plane;
    bool clockwise;
    double size_m, size_wavelengths; /* the spacing or the radius; one of the two is 0 */
    config_points positions, transmitters, receivers;
} config_geometry;

typedef struct {
    uint32_t id;
    const char *name;
    config_geometry geometry;
    array_settings settings; /* completed */
} config_array;

/* The secret key stays in its file, which a client that shares this config may not read. */
typedef struct {
    const char *secret_key_file; /* absolute; NULL where the socket has no CURVE */
    size_t peer_key_count;       /* at least 1, and exactly 1 when connecting */
    const char **peer_keys;      /* valid Z85 */
} config_curve;

typedef struct {
    const char *array_name;
    const config_array *array; /* NULL where the input carries headers */
    sample_type type;
    uint32_t snapshots;
    double sample_rate_hz; /* 0 where it is not stated */
    bool split_snapshots;
    uint32_t channels; /* the array's elements, or up to the highest of its `channels` */
} config_raw;

/* An input or an output. */
typedef struct {
    const char *endpoint; /* tcp://HOST:PORT, or ipc:// with an absolute path or an @name */
    bool bind;            /* or else connect */
    const char *bind_to, *connect_to; /* one is `endpoint`, the other NULL */
    config_socket_type type;
    config_curve curve;
    bool insecure;
    config_raw raw;           /* inputs only */
    config_encoding encoding; /* outputs only */
    double spectrum_hz;       /* above 0 for an output of spectra alone */
} config_socket;

typedef struct {
    const char *listen;              /* HOST:PORT; NULL for no HTTP */
    struct sockaddr_storage address; /* the same, as IPv4 or IPv6 */
    bool insecure;
    size_t host_count;
    const char **hosts; /* the names that requests may use, beside localhost */
} config_http;

/* Owns all that it points to. Each list has at least one entry. */
typedef struct {
    backend_choice backend;
    uint32_t device;
    uint32_t threads;
    config_solver solver;

    size_t input_count, output_count;
    config_socket *inputs, *outputs;
    config_overload overload;
    uint32_t max_age_ms;
    uint32_t max_message_bytes;
    config_http http;

    size_t array_count;
    config_array *arrays;
    const config_array **arrays_by_name;

    struct config_block *memory;
} doa_config;

/* Returns NULL for a bad config, with a message such as "doad.json: arrays[0].name: ...". */
doa_config *config_load(const char *path, doa_error *error);
/* The same from memory. Relative paths start at `folder`, which is absolute. */
doa_config *config_parse(const char *text, size_t bytes, const char *folder, doa_error *error);
/* Writes JSON that loads as the same config from any folder. */
bool config_print(const doa_config *self, FILE *out, doa_error *error);
void config_destroy(doa_config *self);

/* NULL where no array has this name. */
const config_array *config_find_array(const doa_config *self, const char *name);
/* What each frame of a raw input would say in its header. */
doa_frame config_raw_header(const config_raw *raw);
/* False for a bind beyond this machine that has neither `curve` nor `insecure`. */
bool config_may_open(const config_socket *socket);
/* Whether this is a CURVE key in Z85. */
bool config_is_key(const char *text);

#endif
