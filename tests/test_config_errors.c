/* Each fault in a config gets a message that begins with its place. */
#include "tests/support/config_text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define ARRAY(keys) WITH_ARRAY(LINE_OF_8 "," keys)
#define GEOMETRY(keys) WITH_ARRAY("'geometry': {" keys "}")
#define INPUT(keys) WITH_TOP("'inputs': [{" keys "}]")
#define CURVE(file, peers) "'curve': {'secret_key_file': '" file "', 'peer_keys': [" peers "]}"
#define PEER "'" ANY_PUBLIC_KEY "'"
#define TWO_ARRAYS(first, second) "{'arrays': [{" first LINE_OF_8 "}, {" second LINE_OF_8 "}]}"
#define TEN "0123456789"

static const struct {
    const char *text, *message;
} cases[] = {
    {"", "line 1, column 1: the file is empty"},
    {"{\n  'arrays': [\n   oops]}", "line 3, column 4: not valid JSON"},
    {"{'\xc3\xa9': oops}", "line 1, column 7: not valid JSON"},
    {"{}\n }", "line 2, column 2: text after"},
    {"{'a\\u0000': 1}", "line 1, column 4: \\u needs"},
    {"{'a\\users': 1}", "line 1, column 4: \\u needs"},
    {"{'a\\\\u0000': 1}", "a\\u0000: unknown key"},
    {"[]", "the config: must be an object"},
    {"{}", "arrays: is required"},
    {"{'arrays': []}", "arrays: must be a list"},
    {"{'arrays': {'geometry': {}}}", "arrays: must be a list"},
    {"{'arrays': [{}]}", "arrays[0].geometry: is required"},

    {WITH_TOP("'Backend': 'cpu'"), "Backend: unknown key; the keys here are arrays, backend,"},
    {WITH_TOP("'a\\n\\u001bb': 1"), "a??b: unknown key"},
    {WITH_TOP("'threads': 1, 'threads': 1"), "threads: stated twice"},
    {WITH_TOP("'threads': 0"), "threads: must be a whole number from 1 to 1024"},
    {WITH_TOP("'threads': null"), "threads: must be"},
    {WITH_TOP("'backend': 'gpu'"), "backend: must be \"auto\", \"cuda\" or \"cpu\""},

    {ARRAY("'id': 4294967296"), "arrays[0].id: must be a whole number from 0 to 4294967295"},
    {ARRAY("'name': 'a/b'"), "arrays[0].name: must be"},
    {ARRAY("'name': ''"), "arrays[0].name: must be"},
    {ARRAY("'name': '" TEN TEN TEN TEN TEN TEN TEN "'"), "arrays[0].name: must be at most 64"},
    {ARRAY("'speed_mps': 1e999"), "arrays[0].speed_mps: must be"},
    {ARRAY("'speed_mps': '343'"), "arrays[0].speed_mps: must be a number"},
    {ARRAY("'sources': 1.5"), "arrays[0].sources: must be \"auto\" or a whole number"},
    {ARRAY("'sources': 8"), "arrays[0].sources: "},
    {ARRAY("'max_sources': 'auto'"), "arrays[0].max_sources: must be a whole number"},
    {ARRAY("'sources': 17, 'wideband': {'offset_hz': [[1, 2], [3, 4]]}"),
     "arrays[0].sources: 17 in each of 2 bands"},
    {ARRAY("'min_sources': 2, 'max_sources': 1"), "arrays[0].min_sources: cannot be above"},
    {ARRAY("'averaging': 1"), "arrays[0].averaging: must be a number from 0 to below 1"},
    {ARRAY("'remove_dc': 1"), "arrays[0].remove_dc: must be true or false"},
    {ARRAY("'scan': {'step_deg': 0}"), "arrays[0].scan.step_deg: must be"},
    {ARRAY("'scan': {'elevation_deg': [0, 120]}"), "arrays[0].scan.elevation_deg: must be"},
    {ARRAY("'scan': {'azimuth_deg': [1, 2, 3]}"), "arrays[0].scan.azimuth_deg: must be [from, to]"},
    {ARRAY("'scan': {'azimuth_deg': [350, 10]}"), "arrays[0].scan.azimuth_deg: must rise"},
    {ARRAY("'scan': {'azimuth_deg': [-90, 300]}"),
     "arrays[0].scan.azimuth_deg: must rise, by at most 360"},
    {ARRAY("'smoothing': [4, 1]"), "arrays[0].smoothing: must be a whole number"},
    {ARRAY("'channels': [0, 1]"), "arrays[0].channels: must be a list of 8"},
    {ARRAY("'channels': [0, 1, 2, 3, 4, 5, 6, -7]"), "arrays[0].channels[7]: must be"},
    {ARRAY("'channels': [0, 1, 2, 3, 4, 5, 6, 6]"), "arrays[0].channels: channel 6 feeds two"},
    {ARRAY("'calibration': {}"), "arrays[0].calibration: needs"},
    {ARRAY("'calibration': {'gain_db': [0]}"),
     "arrays[0].calibration.gain_db: must be a list of 8"},
    {ARRAY("'calibration': 'absent.json'"), "arrays[0].calibration: /site/absent.json: No such"},
    {ARRAY("'calibration': '/'"), "arrays[0].calibration: /: not a regular file"},
    {ARRAY("'heading_deg': 0"), "arrays[0].geometry.axis: is required with heading_deg"},
    {ARRAY("'wideband': {'band_hz': 9, 'fft_size': 64}"), "arrays[0].wideband.band_hz: must be"},
    {ARRAY("'wideband': {'band_hz': []}"), "arrays[0].wideband.band_hz: must be [low, high]"},
    {ARRAY("'wideband': {'band_hz': [2e9, 1e9]}"),
     "arrays[0].wideband.band_hz: must be [low, high]"},
    {ARRAY("'wideband': {'band_hz': [-1, 1e9]}"),
     "arrays[0].wideband.band_hz: must be [low, high]"},
    {ARRAY("'wideband': {'band_hz': [[1e9, 2e9], 3e9]}"),
     "arrays[0].wideband.band_hz: must be [low, high]"},
    {ARRAY("'wideband': {'offset_hz': [[-9, 9], [5, 5]]}"),
     "arrays[0].wideband.offset_hz: must be [low, high]"},
    {ARRAY("'wideband': {'offset_hz': [[1, 2, 3]]}"),
     "arrays[0].wideband.offset_hz: must be [low, high]"},
    {ARRAY("'wideband': {'band_hz': [1e9, 2e9], 'offset_hz': [0, 9]}"),
     "arrays[0].wideband.offset_hz: cannot stand beside band_hz"},
    {ARRAY("'wideband': {'band_hz': [[1e9, 2e9], [1e14, 2e14]]}"), "arrays[0].wideband.band_hz: "},
    {ARRAY("'wideband': {'fft_size': 8}"), "arrays[0].wideband.fft_size: must be"},
    {ARRAY("'wideband': {'fft_size': 56}"), "arrays[0].wideband.fft_size: must be even"},
    {ARRAY("'wideband': true"), "arrays[0].wideband: must be an object"},
    {"{'arrays': [{" LINE_OF_8 ", 'wideband': {'band_hz': [1e9, 2e9], 'fft_size': 64}}],"
     "'inputs': [{'bind': 'ipc://a', 'raw': {'array': 'array0', 'snapshots': 256}}]}",
     "inputs[0].raw.sample_rate_hz: is required"},
    {"{'arrays': [{" LINE_OF_8 ", 'wideband': {'band_hz': [1e9, 2e9], 'fft_size': 64}}],"
     "'inputs': [{'bind': 'ipc://a', 'raw': {'array': 'array0', 'snapshots': 63,"
     " 'sample_rate_hz': 1e9}}]}",
     "inputs[0].raw.snapshots: must be at least the fft_size"},
    {"{'arrays': [{'speed_mps': 1500, 'wideband': {'band_hz': [100, 20000], 'fft_size': 4096},"
     " 'geometry': {'type': 'ula', 'elements': 512, 'spacing_m': 0.03}}], 'inputs': [{'bind':"
     " 'ipc://a', 'raw': {'array': 'array0', 'sample_type': 'i16', 'snapshots': 16384,"
     " 'sample_rate_hz': 48000}}]}",
     "inputs[0].raw: every frame would be refused"},
    {INPUT("'bind': 'ipc://a', 'raw': {'array': 'array0', 'snapshots': 8, 'split_snapshots': "
           "true}, 'socket': 'sub'"),
     "inputs[0].raw.split_snapshots: needs"},
    {INPUT("'bind': 'ipc://a', 'raw': {'array': 'array0', 'snapshots': 8, 'sample_type': 'i16'}"),
     "inputs[0].raw.sample_type: is real"},
    {TWO_ARRAYS("'id': 1,", ""), "arrays[1].id: is required"},
    {TWO_ARRAYS("'id': 1,", "'id': 1,"), "arrays[1].id: arrays[0] has the same id"},
    {TWO_ARRAYS("'id': 1,", "'id': 2, 'name': 'array1',"), "arrays[1].name: arrays[0] has the"},

    {GEOMETRY("'elements': 4"), "arrays[0].geometry.type: is required"},
    {GEOMETRY("'type': 'ula', 'elements': 1025"), "arrays[0].geometry.elements: must be"},
    {GEOMETRY("'type': 'ula', 'elements': 4"), "arrays[0].geometry: needs either spacing_m or"},
    {GEOMETRY("'type': 'ula', 'elements': 4, 'spacing_m': 1, 'spacing_wavelengths': 1"),
     "arrays[0].geometry: needs either"},
    {GEOMETRY("'type': 'ula', 'elements': 4, 'spacing_wavelengths': 1"),
     "arrays[0].geometry: spacing_wavelengths needs the array's frequency_hz"},
    {GEOMETRY("'type': 'ula', 'elements': 4, 'radius_m': 1"),
     "arrays[0].geometry.radius_m: does not apply"},
    {GEOMETRY("'type': 'uca', 'elements': 4, 'radius_m': 1"),
     "arrays[0].geometry.clockwise: is required"},
    {GEOMETRY("'type': 'ura', 'columns': 33, 'rows': 32, 'spacing_m': 1"),
     "arrays[0].geometry: columns times rows"},
    {GEOMETRY("'type': 'custom', 'positions_m': [[0, 0, 0], [1, 0]]"),
     "arrays[0].geometry.positions_m[1]: must be [x, y, z]"},
    {WITH_ARRAY(
         "'smoothing': 2, 'geometry': {'type': 'ura', 'columns': 3, 'rows': 3, 'spacing_m': 1}"),
     "arrays[0].smoothing: must be [columns, rows]"},
    {WITH_ARRAY("'smoothing': 2, 'geometry': {'type': 'uca', 'elements': 4, 'radius_m': 1, "
                "'clockwise': true}"),
     "arrays[0].smoothing: needs a ula or a ura"},

    {INPUT(""), "inputs[0]: needs either bind or connect"},
    {INPUT("'bind': 'ipc://a', 'connect': 'ipc://b'"), "inputs[0]: needs either"},
    {INPUT("'bind': 'udp://127.0.0.1:1'"), "inputs[0].bind: must begin with"},
    {INPUT("'bind': 'tcp://127.0.0.1'"), "inputs[0].bind: must be tcp://HOST:PORT"},
    {INPUT("'bind': 'tcp://127.0.0.1:65536'"), "inputs[0].bind: must be tcp://HOST:PORT"},
    {INPUT("'bind': 'tcp://*:1'"), "inputs[0].bind: is open to other machines"},
    {INPUT("'bind': 'tcp://[::]:1'"), "inputs[0].bind: is open"},
    {INPUT("'bind': 'tcp://eth0:1'"), "inputs[0].bind: is open"},
    {INPUT("'bind': 'tcp://127.0.0.1.example:1'"), "inputs[0].bind: is open"},
    {INPUT("'connect': 'tcp://*:1'"), "inputs[0].connect: must name a host"},
    {INPUT("'bind': 'ipc://'"), "inputs[0].bind: must name a path"},
    {INPUT("'bind': 'ipc://" TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN "'"),
     "inputs[0].bind: a socket's path has at most 107"},
    {INPUT("'bind': 'tcp://localhost:5556'"), "outputs[0].bind: inputs[0] has the same endpoint"},
    {INPUT("'bind': 'ipc://a'}, {'bind': 'ipc:///site/a'"), "inputs[1].bind: inputs[0] has the"},
    {INPUT("'bind': 'ipc://a', 'socket': 'push'"), "inputs[0].socket: must be \"pull\" or \"sub\""},
    {INPUT("'bind': 'ipc://a', 'encoding': 'json'"), "inputs[0].encoding: unknown key"},
    {WITH_TOP("'outputs': [{'bind': 'ipc://a', 'spectrum_hz': 0}]"),
     "outputs[0].spectrum_hz: must be a number from 0.001 to 1000"},
    {WITH_TOP("'outputs': [{'bind': 'ipc://a', 'spectrum_hz': 5, 'socket': 'push'}]"),
     "outputs[0].spectrum_hz: needs \"socket\": \"pub\""},
    {INPUT("'bind': 'ipc://a', 'raw': {'array': 'b', 'snapshots': 8}"), "inputs[0].raw.array: no"},
    {INPUT("'bind': 'ipc://a', 'raw': {'array': 'array0', 'snapshots': 2e6}"),
     "inputs[0].raw.snapshots: makes frames of 128000000 bytes"},
    {INPUT("'bind': 'ipc://a'," CURVE("k", "")), "inputs[0].curve.peer_keys: must be a list"},
    {INPUT("'bind': 'ipc://a'," CURVE("k", "'short'")), "inputs[0].curve.peer_keys[0]: must be"},
    {INPUT("'connect': 'ipc://a'," CURVE("k", PEER "," PEER)),
     "inputs[0].curve.peer_keys: must hold one"},
    {INPUT("'bind': 'ipc://a'," CURVE(ANY_PUBLIC_KEY, PEER)),
     "inputs[0].curve.secret_key_file: must be the path"},
    {WITH_TOP("'http': {'listen': '0.0.0.0:80'}"), "http.listen: is open to other machines"},
    {WITH_TOP("'http': {'listen': 'host.example:80'}"), "http.listen: must be an IP address"},
    {WITH_TOP("'http': {'listen': 'localhost:5556'}"), "http.listen: outputs[0] has the same"},
};

static void names_the_place_and_the_cause(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        doa_error error = {0};
        if (try_config(cases[i].text, &error) ||
            strncmp(error.message, cases[i].message, strlen(cases[i].message)) != 0)
            fail_msg("%s\ngave: %s\nnot:  %s", cases[i].text, error.message, cases[i].message);
        assert_int_equal(error.code, ERROR_BAD_CONFIG);
        assert_null(strstr(error.message, ANY_PUBLIC_KEY));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_the_place_and_the_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
