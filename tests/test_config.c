/* What a valid config means. */
#include "tests/support/config_text.h"

#include <arpa/inet.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void fills_in_the_defaults(void **state) {
    (void)state;
    doa_config *config = valid_config(WITH_ARRAY(LINE_OF_8));
    assert_int_equal(config->backend, BACKEND_AUTO);
    assert_int_equal(config->solver, SOLVER_AUTO);
    assert_int_equal(config->overload, OVERLOAD_BLOCK);
    assert_int_equal(config->max_age_ms, 200);
    assert_int_equal(config->max_message_bytes, 64 << 20);
    assert_true(config->threads >= 1);
    assert_null(config->http.listen);

    const config_socket *input = config->inputs, *output = config->outputs;
    assert_string_equal(input->endpoint, "tcp://127.0.0.1:5555");
    assert_string_equal(output->endpoint, "tcp://127.0.0.1:5556");
    assert_true(input->bind && input->type == SOCKET_PULL && !input->raw.array);
    assert_true(output->bind && output->type == SOCKET_PUB && output->encoding == ENCODING_JSON);

    const array_settings *array = &config->arrays[0].settings;
    assert_string_equal(config->arrays[0].name, "array0");
    assert_true(array->speed_mps == 299792458 && isnan(array->heading_deg));
    assert_true(array->azimuth.from_deg == -90 && array->azimuth.to_deg == 90);
    assert_true(array->step_deg == 0 && array->sources == 0 && array->max_sources >= 1);
    assert_true(!array->channels && !array->gain_db && !array->smoothing_columns);
    config_destroy(config);
}

static void places_the_elements(void **state) {
    (void)state;
    /* A wavelength is 2 m. Each row gives the position of element 1, then of element 3. */
    static const struct {
        const char *geometry;
        double positions_m[2][3];
    } cases[] = {
        {"'ula', 'elements': 4, 'spacing_m': 0.5", {{0, 0.5, 0}, {0, 1.5, 0}}},
        {"'ula', 'elements': 4, 'spacing_wavelengths': 0.5, 'axis': 'x'", {{1, 0, 0}, {3, 0, 0}}},
        {"'ula', 'elements': 4, 'spacing_m': 1, 'axis': 'z'", {{0, 0, 1}, {0, 0, 3}}},
        {"'uca', 'elements': 4, 'radius_m': 1, 'clockwise': false", {{0, 1, 0}, {0, -1, 0}}},
        {"'uca', 'elements': 4, 'radius_wavelengths': 1, 'clockwise': true",
         {{0, -2, 0}, {0, 2, 0}}},
        {"'ura', 'columns': 3, 'rows': 2, 'spacing_m': 1", {{0, 1, 0}, {0, 0, 1}}},
        {"'ura', 'columns': 3, 'rows': 2, 'spacing_m': 1, 'plane': 'xy'", {{1, 0, 0}, {0, 1, 0}}},
        {"'custom', 'positions_m': [[0,0,0], [1,2,3], [1,0,0], [0,-1,0]]", {{1, 2, 3}, {0, -1, 0}}},
        {"'custom', 'positions_wavelengths': [[0,0,0], [1,2,3], [1,0,0], [0,-1,0]]",
         {{2, 4, 6}, {0, -2, 0}}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[256];
        snprintf(text, sizeof text,
                 WITH_ARRAY("'frequency_hz': 750, 'speed_mps': 1500, 'geometry': {'type': %s}"),
                 cases[i].geometry);
        doa_config *config = valid_config(text);
        double(*found_m)[3] = config->arrays[0].settings.positions_m;
        for (int axis = 0; axis < 3; axis++) {
            assert_true(fabs(found_m[1][axis] - cases[i].positions_m[0][axis]) <= 1e-12);
            assert_true(fabs(found_m[3][axis] - cases[i].positions_m[1][axis]) <= 1e-12);
        }
        config_destroy(config);
    }
}

static void passes_on_every_array_key(void **state) {
    (void)state;
    doa_config *config = valid_config(WITH_ARRAY(
        "'id': 4294967295, 'name': 'Mast_2-b', 'frequency_hz': 1e9, 'speed_mps': 3e8,"
        "'geometry': {'type': 'ura', 'columns': 3, 'rows': 2, 'spacing_m': 0.1},"
        "'scan': {'azimuth_deg': [150, 210], 'elevation_deg': 5, 'step_deg': 0.25},"
        "'sources': 1, 'forward_backward': true, 'smoothing': [2, 1], 'averaging': 0.5,"
        "'remove_dc': true, 'conjugate': true, 'channels': [9, 4, 3, 2, 1, 0], 'heading_deg': 0,"
        "'calibration': {'phase_deg': [0, 10, 20, 30, 40, 50]}"));
    const config_array *array = config_find_array(config, "Mast_2-b");
    assert_ptr_equal(array, config->arrays);
    assert_null(config_find_array(config, "mast_2-b"));
    assert_int_equal(array->id, UINT32_MAX);

    const array_settings *s = &config->arrays[0].settings;
    assert_true(s->elements == 6 && s->columns == 3 && s->rows == 2);
    assert_true(s->frequency_hz == 1e9 && s->speed_mps == 3e8 && s->heading_deg == 0);
    assert_true(s->azimuth.from_deg == 150 && s->azimuth.to_deg == 210 && s->step_deg == 0.25);
    assert_true(s->elevation.from_deg == 5 && s->elevation.to_deg == 5);
    assert_true(s->sources == 1 && s->smoothing_columns == 2 && s->smoothing_rows == 1);
    assert_true(s->forward_backward && s->remove_dc && s->conjugate && s->averaging == 0.5);
    assert_true(s->channels[0] == 9 && s->phase_deg[5] == 50 && s->gain_db[5] == 0);
    config_destroy(config);
}

static void reads_sockets_with_paths_from_the_config(void **state) {
    (void)state;
    doa_config *config = valid_config(
        "{'arrays': [{" LINE_OF_8 ", 'name': 'sdr', 'channels': [0, 1, 2, 3, 4, 5, 11, 7]}],"
        "'inputs': [{'bind': 'ipc://run/in'}, {'connect': 'tcp://radio.example:2000',"
        "  'socket': 'sub', 'raw': {'array': 'sdr', 'sample_type': 'ci16', 'snapshots': 512}}],"
        "'outputs': [{'bind': 'tcp://*:6000', 'socket': 'push', 'encoding': 'binary', 'curve':"
        "  {'secret_key_file': 'doad.key', 'peer_keys': ['" ANY_PUBLIC_KEY "']}},"
        "  {'bind': 'tcp://localhost:6001'}, {'bind': 'tcp://[::1]:6002'}, {'bind': 'ipc://@x'}],"
        "'http': {'listen': '127.0.0.2:5580'}}");
    const config_socket *in = config->inputs, *out = config->outputs;
    assert_true(config->input_count == 2 && config->output_count == 4);
    assert_string_equal(in[0].endpoint, "ipc:///site/run/in");
    assert_true(!in[1].bind && in[1].type == SOCKET_SUB && in[1].raw.array == config->arrays);
    assert_true(in[1].raw.type == SAMPLE_CI16 && in[1].raw.snapshots == 512);
    assert_int_equal(in[1].raw.channels, 12);

    assert_true(out[0].type == SOCKET_PUSH && out[0].encoding == ENCODING_BINARY);
    assert_string_equal(out[0].curve.secret_key_file, "/site/doad.key");
    assert_string_equal(out[0].curve.peer_keys[0], ANY_PUBLIC_KEY);
    assert_string_equal(out[1].endpoint, "tcp://127.0.0.1:6001");
    assert_string_equal(out[3].endpoint, "ipc://@x");

    struct sockaddr_in http;
    memcpy(&http, &config->http.address, sizeof http);
    assert_true(http.sin_family == AF_INET && ntohs(http.sin_port) == 5580);
    assert_int_equal(ntohl(http.sin_addr.s_addr), 0x7f000002);
    config_destroy(config);
}

#define WIDE(keys) WITH_ARRAY(LINE_OF_8 ", 'wideband': " keys)

static void a_wide_band_needs_no_settings(void **state) {
    (void)state;
    doa_config *config = valid_config(WIDE("{}"));
    const array_settings *settings = &config->arrays->settings;
    assert_true(settings->wideband && settings->fft_size == 0);
    assert_int_equal(settings->band_hz.count + settings->offset_hz.count, 0);
    assert_int_equal(settings->max_sources, 8);
    config_destroy(config);
}

static void reads_a_band_or_a_list_of_them(void **state) {
    (void)state;
    doa_config *one = valid_config(WIDE("{'band_hz': [1e9, 2e9]}, 'max_sources': 20"));
    const band_list *bands = &one->arrays->settings.band_hz;
    assert_true(bands->count == 1 && !bands->is_list);
    assert_memory_equal(bands->edges_hz, ((double[]){1e9, 2e9}), 2 * sizeof(double));
    assert_int_equal(one->arrays->settings.max_sources, 20);
    config_destroy(one);

    doa_config *two = valid_config(WIDE("{'offset_hz': [[5, 7], [-9, -2]]}"));
    bands = &two->arrays->settings.offset_hz;
    assert_true(bands->count == 2 && bands->is_list);
    assert_memory_equal(bands->edges_hz, ((double[]){5, 7, -9, -2}), 4 * sizeof(double));
    config_destroy(two);
}

static char *many_arrays(int count) {
    char *text = NULL;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    for (int i = 0; i < count; i++)
        fprintf(out, "%s{'id': %d, " LINE_OF_8 "}", i ? "," : "{'arrays': [", count - i);
    fputs("]}", out);
    fclose(out);
    return text;
}

static void takes_arrays_up_to_the_limit(void **state) {
    (void)state;
    char *most = many_arrays(MAX_ARRAYS), *too_many = many_arrays(MAX_ARRAYS + 1);
    doa_config *config = valid_config(most);
    assert_ptr_equal(config_find_array(config, "array1"), &config->arrays[MAX_ARRAYS - 1]);
    doa_error error;
    assert_null(try_config(too_many, &error));
    assert_string_equal(error.message, "arrays: must be a list of 1 to 4096 entries");
    config_destroy(config);
    free(most);
    free(too_many);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fills_in_the_defaults),
        cmocka_unit_test(places_the_elements),
        cmocka_unit_test(passes_on_every_array_key),
        cmocka_unit_test(reads_sockets_with_paths_from_the_config),
        cmocka_unit_test(a_wide_band_needs_no_settings),
        cmocka_unit_test(reads_a_band_or_a_list_of_them),
        cmocka_unit_test(takes_arrays_up_to_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
