/* Answers as JSON, checked by cJSON and printf, and in the binary encoding. */
#include "ctl/random.h"
#include "proto/binary.h"
#include "proto/csv.h"
#include "proto/decimal.h"
#include "proto/json.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static stored_answer given;
static doa_answer *const answer = &given.answer;

static int reset(void **state) {
    (void)state;
    given = (stored_answer){
        .answer =
            {.frame = {.array_id = 4, .sequence = 17, .time_ns = INT64_MIN, .tag = UINT64_MAX},
             .has_header = true,
             .array_name = "bow",
             .index = 3,
             .frequency_hz = 77e9,
             .heading_deg = NAN,
             .result = {.noise_db = -10.02F,
                        .source_count = 1,
                        .sources = given.sources,
                        .aliases = given.aliases}},
        .sources = {{{12.503124, NAN}, 0.05F, NAN, 10.1F, INFINITY, 5, 1, NAN, NAN, NO_BAND}},
        .aliases = {[5] = {167.5, NAN}},
    };
    return 0;
}

/* Valid JSON, which lasts until the next call. */
static const char *json_of(const doa_answer *any) {
    static char text[ANSWER_JSON_MAX_BYTES];
    size_t bytes = answer_write_json(any, text);
    assert_true(bytes < sizeof text);
    text[bytes] = '\0';
    cJSON *parsed = cJSON_ParseWithOpts(text, NULL, true);
    assert_non_null(parsed);
    cJSON_Delete(parsed);
    return text;
}

static void assert_topic(const char *expected) {
    char topic[ANSWER_TOPIC_MAX_BYTES] = "";
    assert_int_equal(answer_write_topic(answer, topic), strlen(expected));
    assert_string_equal(topic, expected);
}

static void a_result_keeps_every_digit_and_leaves_out_the_unknown(void **state) {
    (void)state;
    assert_topic("doa/bow/");
    assert_string_equal(
        json_of(answer),
        "{\"array\":\"bow\",\"index\":3,\"sequence\":17,\"time_ns\":-9223372036854775808,"
        "\"tag\":18446744073709551615,\"frequency_hz\":77000000000,\"noise_db\":-10.02,"
        "\"sources\":[{\"azimuth_deg\":12.50312,\"azimuth_sigma_deg\":0.05000,\"snr_db\":10.10,"
        "\"aliases\":[{\"azimuth_deg\":167.50000}]}]}");
    answer->result = (doa_result){.noise_db = -INFINITY};
    answer->frequency_hz = NAN;
    assert_non_null(strstr(json_of(answer), "615,\"sources\":[]}"));
}

static void angles_wrap_after_rounding(void **state) {
    (void)state;
    static const struct {
        double azimuth_deg, heading_deg;
        const char *text;
    } cases[] = {
        {-179.999996, 0, "\"azimuth_deg\":180.00000,\"bearing_deg\":180.00000"},
        {-179.999994, 350, "\"azimuth_deg\":-179.99999,\"bearing_deg\":169.99999"},
        {-0.000004, 0, "\"azimuth_deg\":0.00000,\"bearing_deg\":0.00000"},
        {0.000004, 360, "\"azimuth_deg\":0.00000,\"bearing_deg\":0.00000"},
        {0.00001, 0, "\"azimuth_deg\":0.00001,\"bearing_deg\":359.99999"},
        {40, 10, "\"azimuth_deg\":40.00000,\"bearing_deg\":330.00000"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        given.aliases[5].azimuth_deg = cases[i].azimuth_deg;
        answer->heading_deg = cases[i].heading_deg;
        assert_non_null(strstr(json_of(answer), cases[i].text));
    }
}

static void numbers_read_back_as_they_were(void **state) {
    (void)state;
    random_stream random = {1};
    for (int i = 0; i < 20000; i++) {
        char ours[32] = "", theirs[32];
        uint64_t value = i < 40 ? decimal_power(i / 2) - i % 2 : random_bits(&random) >> i % 64;
        decimal_unsigned(ours, value);
        snprintf(theirs, sizeof theirs, "%" PRIu64, value);
        assert_string_equal(ours, theirs);

        answer->frequency_hz = pow(10, 30 * random_share(&random) - 5);
        given.sources[0].direction.elevation_deg = 180 * random_share(&random) - 90;
        cJSON *json = cJSON_Parse(json_of(answer));
        const cJSON *source = cJSON_GetObjectItem(json, "sources")->child;
        assert_true(cJSON_GetObjectItem(json, "frequency_hz")->valuedouble == answer->frequency_hz);
        assert_true(fabs(cJSON_GetObjectItem(source, "elevation_deg")->valuedouble -
                         given.sources[0].direction.elevation_deg) <= 0.500001e-5);
        cJSON_Delete(json);
    }
}

static void an_error_is_escaped_and_echoes_what_was_read(void **state) {
    (void)state;
    error_set(&answer->error, ERROR_TRUNCATED, "a \"b\" \\ \n\xff");
    assert_topic("error/");
    assert_non_null(strstr(json_of(answer), "\"array\":\"bow\",\"array_id\":4,\"sequence\":17,"));
    answer->has_header = false;
    assert_string_equal(json_of(answer),
                        "{\"error\":\"a \\\"b\\\" \\\\ \\u000a\\u00ff\",\"code\":\"truncated\"}");
}

static void assert_binary_means_the_same(const uint8_t *bytes, size_t length) {
    static char expected[ANSWER_JSON_MAX_BYTES];
    snprintf(expected, sizeof expected, "%s", json_of(answer));
    stored_answer read;
    doa_error error;
    assert_int_equal(answer_read_binary(bytes, length, &read, &error), length);
    read.answer.array_name = answer->array_name;
    assert_string_equal(json_of(&read.answer), expected);
}

static void the_largest_result_fits_both_encodings(void **state) {
    (void)state;
    const float widest = -9e11F;
    const uint32_t each = MAX_ALIASES / MAX_SOURCES;
    for (uint32_t i = 0; i < MAX_ALIASES; i++) {
        given.aliases[i] = (doa_direction){-179.1 + i / 10.0, widest};
        given.sources[i / each] = (doa_source){given.aliases[i], widest, widest, widest, widest,
                                               i / each * each,  each,   9e15,   widest, INT32_MAX};
        given.source_bearings[i / each] = given.alias_bearings[i] = (doa_bearing){359, widest};
        given.source_tracks[i / each] = UINT64_MAX;
    }
    for (uint32_t i = 0; i < MAX_TRACK_ALIASES; i++) {
        given.track_aliases[i] = (doa_sighting){given.aliases[i], given.alias_bearings[i]};
        given.tracks[i / 2] = (doa_track){UINT64_MAX - i, given.track_aliases[i],
                                          widest,         widest,
                                          widest,         widest,
                                          widest,         9e15,
                                          i / 2 * 2,      2,
                                          i % 3 == 0};
    }
    answer->result.source_bearings = given.source_bearings;
    answer->result.alias_bearings = given.alias_bearings;
    answer->result.source_tracks = given.source_tracks;
    answer->result.track_aliases = given.track_aliases;
    answer->result.tracks = given.tracks;
    answer->result.track_count = MAX_TRACKS;
    answer->result.source_count = MAX_SOURCES;
    answer->heading_deg = 100;
    uint8_t bytes[ANSWER_BINARY_MAX_BYTES];
    assert_int_equal(answer_write_binary(answer, bytes), sizeof bytes);
    assert_binary_means_the_same(bytes, sizeof bytes);
}

static void a_wideband_source_has_its_frequency_in_every_encoding(void **state) {
    (void)state;
    given.sources[0].frequency_hz = 433920012.25;
    given.sources[0].bandwidth_hz = 12500;
    given.sources[0].band = 0;
    assert_non_null(strstr(
        json_of(answer), "\"frequency_hz\":433920012.250,\"bandwidth_hz\":12500.000,\"band\":0,"));
    uint8_t bytes[ANSWER_BINARY_MAX_BYTES];
    assert_binary_means_the_same(bytes, answer_write_binary(answer, bytes));
    static char rows[ANSWER_CSV_MAX_BYTES];
    answer_write_csv(answer, rows);
    assert_non_null(strstr(rows, ",433920012.250,12500.000,0,"));
}

static void a_binary_result_may_grow(void **state) {
    (void)state;
    uint8_t now[ANSWER_BINARY_MAX_BYTES], later[160] = {0};
    assert_int_equal(answer_write_binary(answer, now), 80 + 40 + 16);
    assert_memory_equal(now, "DOAR\x88\0\0\0\x11\0\0\0\0\0\0\0", 16);
    memcpy(later, now, 80);
    memcpy(later + 88, now + 80, 40);
    memcpy(later + 136, now + 120, 16);
    later[offsetof(doad_result_header, bytes)] = sizeof later;
    later[offsetof(doad_result_header, header_bytes)] += 8;
    later[offsetof(doad_result_header, source_bytes)] += 8;
    later[offsetof(doad_result_header, alias_bytes)] += 8;
    assert_binary_means_the_same(later, sizeof later);
}

static void a_damaged_binary_result_is_refused(void **state) {
    (void)state;
    uint8_t bytes[ANSWER_BINARY_MAX_BYTES];
    size_t length = answer_write_binary(answer, bytes);
    stored_answer read;
    doa_error error;
    for (size_t cut = 0; cut < length; cut++)
        assert_int_equal(answer_read_binary(bytes, cut, &read, &error), 0);
    const size_t checked[] = {0, 4, 16, 18, 20, 22, 72, 76, 80 + 32, 80 + 36};
    for (size_t i = 0; i < sizeof checked / sizeof *checked; i++) {
        bytes[checked[i]] += 2;
        assert_int_equal(answer_read_binary(bytes, length, &read, &error), 0);
        bytes[checked[i]] -= 2;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_result_keeps_every_digit_and_leaves_out_the_unknown, reset),
        cmocka_unit_test_setup(angles_wrap_after_rounding, reset),
        cmocka_unit_test_setup(numbers_read_back_as_they_were, reset),
        cmocka_unit_test_setup(an_error_is_escaped_and_echoes_what_was_read, reset),
        cmocka_unit_test_setup(the_largest_result_fits_both_encodings, reset),
        cmocka_unit_test_setup(a_wideband_source_has_its_frequency_in_every_encoding, reset),
        cmocka_unit_test_setup(a_binary_result_may_grow, reset),
        cmocka_unit_test_setup(a_damaged_binary_result_is_refused, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
