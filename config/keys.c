/* Every key of the config, in the order in which they are read and printed. */
#include "config/rules.h"
#include "core/result.h"

/* clang-format off */

#define FIELD(owner, member) \
    .offset = offsetof(owner, member), .size = sizeof(__typeof__(((owner *)0)->member))
#define TOP(member)      FIELD(doa_config, member)
#define SOCKET(member)   FIELD(config_socket, member)
#define ARRAY(member)    FIELD(config_array, member)
#define GEOMETRY(member) FIELD(config_array, geometry.member)
#define SETTING(member)  FIELD(config_array, settings.member)

/* NOLINTBEGIN(bugprone-macro-parentheses): these are parts of a row, not expressions. */
#define BOOLEAN                   .type = &boolean_value
#define STRING                    .type = &string_value
#define INTEGER(low, high)        .type = &integer_value, .min = (low), .max = (high)
#define NUMBER(low, high)         .type = &number_value, .min = (low), .max = (high)
#define RANGE(low, high)          .type = &range_value, .min = (low), .max = (high), .absent = ABSENT_NAN
#define CHOICE(list, first, last) .type = &choice_value, .words = (list), .min = (first), .max = (last)
#define OBJECT(table)             .type = &object_value, .keys = (table)
#define PER_ELEMENT(item)         .type = &per_element_value, .keys = &(item)
#define LIST(item, low, high)     .type = &list_value, .keys = &(item), .min = (low), .max = (high)
#define COUNT(owner, member)      .count_offset = offsetof(owner, member)

#define DEFAULT(...) .fallback = #__VA_ARGS__
#define REQUIRED     .required = true
#define LENGTH       NUMBER(1e-9, 1e9)
/* NOLINTEND(bugprone-macro-parentheses) */

/* In the order of their enums. */
static const char *const backends[] = {"auto", "cuda", "cpu"};
static const char *const solvers[] = {"auto", "library"};
static const char *const overloads[] = {"block", "drop_oldest"};
static const char *const socket_types[] = {"pull", "sub", "pub", "push"};
static const char *const encodings[] = {"json", "binary"};
static const char *const shapes[] = {"ula", "uca", "ura", "custom", "mimo"};
static const char *const axes[] = {"x", "y", "z"};
static const char *const planes[] = {"yz", "xy"};

static config_shape shape_of(const void *array) { return ((const config_array *)array)->geometry.type; }
static bool is_ula(const void *array)        { return shape_of(array) == GEOMETRY_ULA; }
static bool is_uca(const void *array)        { return shape_of(array) == GEOMETRY_UCA; }
static bool is_ura(const void *array)        { return shape_of(array) == GEOMETRY_URA; }
static bool is_custom(const void *array)     { return shape_of(array) == GEOMETRY_CUSTOM; }
static bool is_mimo(const void *array)       { return shape_of(array) == GEOMETRY_MIMO; }
static bool is_ula_or_uca(const void *array) { return is_ula(array) || is_uca(array); }
static bool is_ula_or_ura(const void *array) { return is_ula(array) || is_ura(array); }

static const config_key position = {.type = &point_value, .size = sizeof(double[3]), .min = -1e12, .max = 1e12};
#define POINTS(list, count, least) GEOMETRY(list), COUNT(config_array, count), \
    .type = &points_value, .keys = &position, .min = (least), .max = MAX_ELEMENTS

static const config_key geometry_keys[] = {
    {"type",                  GEOMETRY(type), CHOICE(shapes, GEOMETRY_ULA, GEOMETRY_MIMO), REQUIRED},
    {"elements",              GEOMETRY(elements), INTEGER(MIN_ELEMENTS, MAX_ELEMENTS), REQUIRED, .applies = is_ula_or_uca},
    {"columns",               GEOMETRY(columns), INTEGER(1, MAX_ELEMENTS), REQUIRED, .applies = is_ura},
    {"rows",                  GEOMETRY(rows), INTEGER(1, MAX_ELEMENTS), REQUIRED, .applies = is_ura},
    {"spacing_m",             GEOMETRY(size_m), LENGTH, .applies = is_ula_or_ura},
    {"spacing_wavelengths",   GEOMETRY(size_wavelengths), LENGTH, .applies = is_ula_or_ura},
    {"radius_m",              GEOMETRY(size_m), LENGTH, .applies = is_uca},
    {"radius_wavelengths",    GEOMETRY(size_wavelengths), LENGTH, .applies = is_uca},
    {"positions_m",           POINTS(positions.m, geometry.positions.count, MIN_ELEMENTS), .applies = is_custom},
    {"positions_wavelengths", POINTS(positions.wavelengths, geometry.positions.count, MIN_ELEMENTS), .applies = is_custom},
    {"transmitters_m",        POINTS(transmitters.m, geometry.transmitters.count, 1), .applies = is_mimo},
    {"transmitters_wavelengths", POINTS(transmitters.wavelengths, geometry.transmitters.count, 1), .applies = is_mimo},
    {"receivers_m",           POINTS(receivers.m, geometry.receivers.count, 1), .applies = is_mimo},
    {"receivers_wavelengths", POINTS(receivers.wavelengths, geometry.receivers.count, 1), .applies = is_mimo},
    {"axis",                  GEOMETRY(axis), CHOICE(axes, ALONG_X, ALONG_Z), DEFAULT("y"), .applies = is_ula},
    {"plane",                 GEOMETRY(plane), CHOICE(planes, IN_PLANE_YZ, IN_PLANE_XY), DEFAULT("yz"), .applies = is_ura},
    {"clockwise",             GEOMETRY(clockwise), BOOLEAN, REQUIRED, .applies = is_uca},
    {0},
};

static const config_key scan_keys[] = {
    {"azimuth_deg",   SETTING(azimuth), RANGE(-360, 360)},
    {"elevation_deg", SETTING(elevation), RANGE(-90, 90)},
    {"step_deg",      SETTING(step_deg), NUMBER(1e-5, 180), .or_auto = true, DEFAULT("auto")},
    {"mirror_with_heading", SETTING(mirror_with_heading), BOOLEAN},
    {0},
};

static const config_key tracking_keys[] = {
    {"coast_s",      SETTING(tracking.coast_s), NUMBER(1e-6, 1e6), .or_auto = true, DEFAULT("auto")},
    {"confirm_s",    SETTING(tracking.confirm_s), NUMBER(0, 1e6), DEFAULT(0)},
    {"max_rate_dps", SETTING(tracking.max_rate_dps), NUMBER(1e-4, 1e6), .or_auto = true, DEFAULT("auto")},
    {0},
};

static const config_key gain = {NUMBER(-100, 100), .size = sizeof(double)};
static const config_key phase = {NUMBER(-1e6, 1e6), .size = sizeof(double)};
static const config_key delay = {NUMBER(-1e3, 1e3), .size = sizeof(double)};
static const config_key coupling = {.type = &point_value, .size = sizeof(double[2]), .min = -1e6, .max = 1e6};
static const config_key calibration_keys[] = {
    {"gain_db",   SETTING(gain_db), PER_ELEMENT(gain)},
    {"phase_deg", SETTING(phase_deg), PER_ELEMENT(phase)},
    {"delay_s",   SETTING(delay_s), PER_ELEMENT(delay)},
    {"frequency_hz", SETTING(calibration_hz), NUMBER(1e-3, 1e16)},
    {"coupling",  SETTING(coupling), .type = &matrix_value, .keys = &coupling, .max = MAX_COUPLED_ELEMENTS},
    {0},
};

static const config_key channel = {INTEGER(0, MAX_CHANNELS - 1), .size = sizeof(uint32_t)};
static const config_key wideband_keys[] = {
    {"band_hz",   SETTING(band_hz), .type = &band_value, .min = 0, .max = 1e16},
    {"offset_hz", SETTING(offset_hz), .type = &band_value, .min = -1e16, .max = 1e16},
    {"fft_size",  SETTING(fft_size), INTEGER(MIN_FFT_SIZE, MAX_FFT_SIZE), .or_auto = true, DEFAULT("auto")},
    {0},
};

static const config_key array_keys[] = {
    {"id",               ARRAY(id), INTEGER(0, UINT32_MAX), DEFAULT(0)},
    {"name",             ARRAY(name), STRING, .finish = finish_name},
    {"frequency_hz",     SETTING(frequency_hz), NUMBER(1e-3, 1e16)},
    {"speed_mps",        SETTING(speed_mps), NUMBER(1e-3, 1e9), DEFAULT(299792458)},
    {"geometry",         OBJECT(geometry_keys), REQUIRED, .finish = finish_geometry},
    {"scan",             OBJECT(scan_keys), DEFAULT({})},
    {"sources",          SETTING(sources), INTEGER(1, MAX_SOURCES), .or_auto = true, DEFAULT("auto")},
    {"min_sources",      SETTING(min_sources), INTEGER(0, MAX_SOURCES), DEFAULT(0)},
    {"max_sources",      SETTING(max_sources), INTEGER(1, MAX_SOURCES)},
    {"forward_backward", SETTING(forward_backward), BOOLEAN, DEFAULT(false)},
    {"smoothing",        SETTING(smoothing_columns), .type = &subarray_value, .min = 1, .max = MAX_ELEMENTS},
    {"averaging",        SETTING(averaging), NUMBER(0, 1), .below_max = true, DEFAULT(0)},
    {"remove_dc",        SETTING(remove_dc), BOOLEAN, DEFAULT(false)},
    {"conjugate",        SETTING(conjugate), BOOLEAN, DEFAULT(false)},
    {"channels",         SETTING(channels), PER_ELEMENT(channel), .finish = finish_channels},
    {"calibration",      SETTING(gain_db), .type = &object_file_value, .keys = calibration_keys, .finish = finish_calibration},
    {"wideband",         SETTING(wideband), OBJECT(wideband_keys), .finish = finish_wideband},
    {"heading_deg",      SETTING(heading_deg), NUMBER(-360, 360), .absent = ABSENT_NAN},
    {"max_pose_age_s",   SETTING(max_pose_age_s), NUMBER(1e-6, 1e9), DEFAULT(3)},
    {"tracking",         SETTING(tracking.enabled), .type = &feature_value, .keys = tracking_keys, DEFAULT(false)},
    {0},
};

static const config_key peer_key = {STRING, .size = sizeof(char *), .finish = finish_peer_key};
static const config_key curve_keys[] = {
    {"secret_key_file", SOCKET(curve.secret_key_file), STRING, REQUIRED, .finish = finish_secret_key_file},
    {"peer_keys",       SOCKET(curve.peer_keys), LIST(peer_key, 1, MAX_PEER_KEYS), COUNT(config_socket, curve.peer_key_count), REQUIRED},
    {0},
};

static const config_key raw_keys[] = {
    {"array",       SOCKET(raw.array_name), STRING, REQUIRED},
    {"sample_type", SOCKET(raw.type), CHOICE(SAMPLE_TYPE_NAMES, SAMPLE_CF32, SAMPLE_I32), DEFAULT("cf32")},
    {"snapshots",   SOCKET(raw.snapshots), INTEGER(1, UINT32_MAX), REQUIRED},
    {"sample_rate_hz", SOCKET(raw.sample_rate_hz), NUMBER(1e-3, 1e16)},
    {"split_snapshots", SOCKET(raw.split_snapshots), BOOLEAN, DEFAULT(false)},
    {0},
};

#define ENDPOINT_KEYS \
    {"bind",     SOCKET(bind_to), STRING}, \
    {"connect",  SOCKET(connect_to), STRING}, \
    {"curve",    SOCKET(curve.secret_key_file), OBJECT(curve_keys)}, \
    {"insecure", SOCKET(insecure), BOOLEAN, DEFAULT(false)}

static const config_key input_keys[] = {
    ENDPOINT_KEYS,
    {"socket",   SOCKET(type), CHOICE(socket_types, SOCKET_PULL, SOCKET_SUB), DEFAULT("pull")},
    {"raw",      SOCKET(raw.array_name), OBJECT(raw_keys), .finish = finish_raw},
    {0},
};

static const config_key output_keys[] = {
    ENDPOINT_KEYS,
    {"socket",   SOCKET(type), CHOICE(socket_types, SOCKET_PUB, SOCKET_PUSH), DEFAULT("pub")},
    {"encoding", SOCKET(encoding), CHOICE(encodings, ENCODING_JSON, ENCODING_BINARY), DEFAULT("json")},
    {"spectrum_hz", SOCKET(spectrum_hz), NUMBER(0.001, 1000), .finish = finish_spectrum_hz},
    {0},
};

static const config_key host = {STRING, .size = sizeof(char *), .finish = finish_host};
static const config_key http_keys[] = {
    {"listen",   TOP(http.listen), STRING, REQUIRED},
    {"hosts",    TOP(http.hosts), LIST(host, 1, MAX_HOSTS), COUNT(doa_config, http.host_count)},
    {"insecure", TOP(http.insecure), BOOLEAN, DEFAULT(false)},
    {0},
};

static const config_key array = {OBJECT(array_keys), .size = sizeof(config_array), .finish = finish_array};
static const config_key input = {OBJECT(input_keys), .size = sizeof(config_socket), .finish = finish_socket};
static const config_key output = {OBJECT(output_keys), .size = sizeof(config_socket), .finish = finish_socket};

static const config_key top_keys[] = {
    {"arrays",            TOP(arrays), LIST(array, 1, MAX_ARRAYS), COUNT(doa_config, array_count), REQUIRED, .finish = finish_arrays},
    {"backend",           TOP(backend), CHOICE(backends, BACKEND_AUTO, BACKEND_CPU), DEFAULT("auto")},
    {"device",            TOP(device), INTEGER(0, 1023), DEFAULT(0)},
    {"threads",           TOP(threads), INTEGER(1, MAX_THREADS)},
    {"solver",            TOP(solver), CHOICE(solvers, SOLVER_AUTO, SOLVER_LIBRARY), DEFAULT("auto")},
    {"overload",          TOP(overload), CHOICE(overloads, OVERLOAD_BLOCK, OVERLOAD_DROP_OLDEST), DEFAULT("block")},
    {"max_age_ms",        TOP(max_age_ms), INTEGER(1, 3600000), DEFAULT(200)},
    {"max_message_bytes", TOP(max_message_bytes), INTEGER(1024, 1 << 30), DEFAULT(67108864)},
    {"inputs",            TOP(inputs), LIST(input, 1, MAX_SOCKETS), COUNT(doa_config, input_count), DEFAULT([{"bind": "tcp://127.0.0.1:5555"}])},
    {"outputs",           TOP(outputs), LIST(output, 1, MAX_SOCKETS), COUNT(doa_config, output_count), DEFAULT([{"bind": "tcp://127.0.0.1:5556"}])},
    {"http",              TOP(http.listen), OBJECT(http_keys), .finish = finish_http},
    {0},
};

const config_key config_root = {OBJECT(top_keys)};
