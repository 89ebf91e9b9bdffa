/* Messages to frames: each frame or fault gets one answer, however the message is cut. */
#include "proto/frames.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { PAYLOAD = 3 * 5 * 8, WHOLE = FRAME_HEADER_BYTES + PAYLOAD, FRAMES = 3 };

static const doa_frame MODEL = {.type = SAMPLE_CF32,
                                .interleaved = true,
                                .array_id = 7,
                                .channels = 3,
                                .snapshots = 5,
                                .time_ns = INT64_MIN,
                                .frequency_hz = 77e9,
                                .sample_rate_hz = 48e3,
                                .tag = UINT64_MAX};

static frame_reader reader; /* one for all messages, as in the daemon */
static doa_answer answers[2 * FRAMES];
static uint8_t storage[1 + FRAMES * WHOLE];
static uint8_t *const message = storage + 1; /* ZeroMQ aligns nothing */

static int write_message(void **state) {
    (void)state;
    for (size_t i = 0; i < FRAMES; i++) {
        doa_frame frame = MODEL;
        frame.sequence = i;
        frame_write_header(&frame, message + i * WHOLE);
    }
    return 0;
}

/* Reads the message in parts that end at these offsets, and returns how many answers it gives. */
static size_t read_parts(const size_t *ends, size_t parts) {
    size_t count = 0;
    for (size_t i = 0, start = 0; i < parts; start = ends[i++]) {
        frame_reader_feed(&reader, message + start, ends[i] - start, i + 1 < parts);
        while (frame_reader_next(&reader, &answers[count]))
            assert_true(++count <= FRAMES + 1);
    }
    return count;
}

#define READ(...)                                                                                  \
    read_parts((size_t[]){__VA_ARGS__}, sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t))

static void assert_good(size_t index) {
    const doa_frame *frame = &answers[index].frame;
    assert_int_equal(answers[index].error.code, ERROR_NONE);
    assert_true(answers[index].has_header);
    assert_ptr_equal(frame->samples, message + index * WHOLE + FRAME_HEADER_BYTES);
    uint8_t header[FRAME_HEADER_BYTES];
    frame_write_header(frame, header);
    assert_memory_equal(header, message + index * WHOLE, sizeof header);
}

static void writes_each_field_at_its_offset(void **state) {
    (void)state;
    const char expected[] = "DOAF\1\0\0\1"
                            "\7\0\0\0\3\0\0\0"
                            "\5\0\0\0\0\0\0\0"
                            "\2\0\0\0\0\0\0\0"
                            "\0\0\0\0\0\0\0\x80"
                            "\0\0\0\xc2\x8e\xed\x31\x42"
                            "\0\0\0\0\0\x70\xe7\x40"
                            "\xff\xff\xff\xff\xff\xff\xff\xff";
    assert_memory_equal(message + 2 * WHOLE, expected, FRAME_HEADER_BYTES);
}

static void reads_every_allowed_way_to_cut_a_bundle(void **state) {
    (void)state;
    const size_t places[] = {0, 64, 64, WHOLE, WHOLE + 64, 2 * WHOLE, 2 * WHOLE + 64, 3 * WHOLE};
    for (unsigned choice = 0; choice < 1U << 8; choice++) {
        size_t ends[9], parts = 0;
        for (unsigned i = 0; i < 8; i++)
            if (choice >> i & 1)
                ends[parts++] = places[i];
        ends[parts++] = FRAMES * WHOLE;
        assert_int_equal(read_parts(ends, parts), FRAMES);
        for (size_t i = 0; i < FRAMES; i++)
            assert_good(i);
    }
}

static void a_message_that_ends_early_gets_one_error(void **state) {
    (void)state;
    for (size_t end = WHOLE + 1; end < 2 * WHOLE; end++) {
        assert_int_equal(READ(end), 2);
        assert_good(0);
        assert_int_equal(answers[1].error.code, ERROR_TRUNCATED);
        assert_int_equal(answers[1].has_header, end >= WHOLE + FRAME_HEADER_BYTES);
    }
    assert_int_equal(READ(64, 64), 1);
    assert_true(answers[0].error.code == ERROR_TRUNCATED && answers[0].frame.tag == MODEL.tag);
}

static void a_cut_inside_a_frame_ends_the_message(void **state) {
    (void)state;
    assert_int_equal(READ(WHOLE + 70, 2 * WHOLE, 3 * WHOLE), 2);
    assert_int_equal(answers[1].error.code, ERROR_TRUNCATED);
    assert_int_equal(READ(3 * WHOLE), FRAMES);
}

static void an_empty_message_gets_one_error(void **state) {
    (void)state;
    assert_int_equal(READ(0), 1);
    assert_int_equal(READ(0, 0, 0), 1);
    assert_true(answers[0].error.code == ERROR_TRUNCATED && !answers[0].has_header);
}

static void a_bad_field_ends_the_message_and_is_named(void **state) {
    static const struct {
        size_t offset;
        uint8_t value;
        const char *named;
    } faults[] = {{0, 'X', "magic"},   {4, 2, "version"},     {5, 3, "kind"},
                  {5, 2, "pose"},      {6, 8, "sample type"}, {7, 2, "layout"},
                  {12, 0, "channels"}, {16, 0, "snapshots"},  {23, 1, "extension"},
                  {20, 4, "extension"}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        write_message(state);
        message[WHOLE + faults[i].offset] = faults[i].value;
        assert_int_equal(READ(2 * WHOLE, 3 * WHOLE), 2);
        assert_good(0);
        assert_int_equal(answers[1].error.code, ERROR_BAD_HEADER);
        assert_non_null(strstr(answers[1].error.message, faults[i].named));
        assert_int_equal(answers[1].has_header, faults[i].offset > 4);
        assert_int_equal(answers[1].frame.sequence, answers[1].has_header);
    }
}

static void counts_that_overflow_are_refused(void **state) {
    (void)state;
    memset(message + 12, 0xff, 8);
    assert_int_equal(READ(3 * WHOLE), 1);
    assert_int_equal(answers[0].error.code, ERROR_TRUNCATED);
    assert_int_equal(frame_payload_bytes(&answers[0].frame), 0);
}

static void a_real_covariance_spoils_only_itself(void **state) {
    (void)state;
    doa_frame real = {.kind = FRAME_COVARIANCE, .type = SAMPLE_F32, .channels = 2, .snapshots = 9};
    size_t start = WHOLE - FRAME_HEADER_BYTES - frame_payload_bytes(&real);
    frame_write_header(&real, message + start);
    frame_reader_feed(&reader, message + start, 2 * WHOLE - start, false);
    assert_true(frame_reader_next(&reader, &answers[0]) && frame_reader_next(&reader, &answers[1]));
    assert_false(frame_reader_next(&reader, &answers[2]));
    assert_int_equal(answers[0].error.code, ERROR_WRONG_SAMPLE_TYPE);
    assert_good(1);
}

/* Writes the header, an extension of these values, and returns the end of the samples. */
static size_t write_extended(const doa_frame *frame, const double *values, uint32_t count) {
    uint32_t bytes = count * sizeof *values;
    frame_write_header(frame, message);
    memcpy(message + 20, &bytes, sizeof bytes);
    memcpy(message + FRAME_HEADER_BYTES, values, bytes);
    return FRAME_HEADER_BYTES + bytes + frame_payload_bytes(frame);
}

static void an_extension_of_any_length_is_read_wherever_it_is_cut_off(void **state) {
    (void)state;
    const double values[] = {350, NAN, -7, 0.25, 1, 2};
    for (uint32_t count = 1; count <= 6; count++) {
        size_t end = write_extended(&MODEL, values, count), samples = end - PAYLOAD;
        const size_t cuts[][3] = {{0, 0, end}, {0, 64, end}, {0, samples, end}, {64, samples, end}};
        for (size_t i = 0; i < 4; i++) {
            assert_int_equal(read_parts(cuts[i], 3), 1);
            frame_extension stated = frame_stated(&answers[0].frame);
            assert_ptr_equal(answers[0].frame.samples, message + samples);
            assert_true(stated.pose.heading_deg == 350 && isnan(stated.pose.pitch_deg));
            assert_true(count > 2 ? stated.pose.roll_deg == -7 : isnan(stated.pose.roll_deg));
            assert_true(count > 3 ? stated.doppler_cycles == 0.25 : isnan(stated.doppler_cycles));
        }
        assert_int_equal(READ(samples - 1, end), 1);
        assert_int_equal(answers[0].error.code, ERROR_TRUNCATED);
    }
}

static void a_pose_is_whole_without_samples(void **state) {
    (void)state;
    doa_frame pose = {.kind = FRAME_POSE};
    assert_true(isnan(frame_stated(&pose).pose.heading_deg));
    frame_state(&pose, (frame_extension){{12, NAN, NAN}, NAN});
    size_t end = frame_write_header(&pose, message);
    frame_write_header(&MODEL, message + end);
    assert_int_equal(READ(64, end, end + WHOLE), 2);
    assert_true(answers[0].error.code == ERROR_NONE && answers[1].error.code == ERROR_NONE);
    assert_true(answers[0].frame.kind == FRAME_POSE && !answers[1].frame.has_extension);
    assert_true(frame_stated(&answers[0].frame).pose.heading_deg == 12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(writes_each_field_at_its_offset, write_message),
        cmocka_unit_test_setup(reads_every_allowed_way_to_cut_a_bundle, write_message),
        cmocka_unit_test_setup(a_message_that_ends_early_gets_one_error, write_message),
        cmocka_unit_test_setup(a_cut_inside_a_frame_ends_the_message, write_message),
        cmocka_unit_test_setup(an_empty_message_gets_one_error, write_message),
        cmocka_unit_test(a_bad_field_ends_the_message_and_is_named),
        cmocka_unit_test_setup(counts_that_overflow_are_refused, write_message),
        cmocka_unit_test_setup(a_real_covariance_spoils_only_itself, write_message),
        cmocka_unit_test(an_extension_of_any_length_is_read_wherever_it_is_cut_off),
        cmocka_unit_test(a_pose_is_whole_without_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
