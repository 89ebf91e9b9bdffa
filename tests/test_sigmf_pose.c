/* A SigMF capture's aperture becomes the pose of its frames. */
#include "proto/recording/recording.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static const char META[] =
    "{\"global\": {\"core:datatype\": \"ci8\", \"core:num_channels\": 2}, \"captures\": ["
    "{\"core:sample_start\": 0, \"spatial:aperture_azimuth\": 45},"
    "{\"core:sample_start\": 1},"
    "{\"core:sample_start\": 2, \"spatial:aperture_rotation\": 180,"
    " \"spatial:aperture_bearing\": {\"azimuth\": -20.5, \"elevation\": 3}}]}";

static char folder[] = "/tmp/doad-pose-XXXXXX";
static const char *const NAMES[] = {"a.sigmf-meta", "a.sigmf-data"};

static int write_recording(void **state) {
    (void)state;
    const char *contents[] = {META, "twelve bytes"};
    bool failed = !mkdtemp(folder) || chdir(folder) != 0;
    for (size_t i = 0; !failed && i < 2; i++) {
        FILE *file = fopen(NAMES[i], "w");
        failed = !file || fputs(contents[i], file) < 0 || fclose(file) != 0;
    }
    return failed;
}

static int remove_recording(void **state) {
    (void)state;
    return unlink(NAMES[0]) || unlink(NAMES[1]) || rmdir(folder);
}

static recording_pose next_pose(recording *file) {
    doa_frame frame;
    doa_error error;
    assert_true(recording_next(file, &frame, &error));
    return recording_frame_pose(file);
}

static void each_frame_has_its_captures_pose(void **state) {
    (void)state;
    doa_error error;
    recording *file = recording_open(NAMES, 1, &(recording_options){.max_frame_bytes = 99}, &error);
    assert_non_null(file);
    recording_pose pose = next_pose(file);
    assert_true(pose.stated && pose.heading_deg == 45 && isnan(pose.pitch_deg));
    assert_false(next_pose(file).stated);
    pose = next_pose(file);
    assert_true(pose.heading_deg == -20.5 && pose.pitch_deg == 3 && pose.roll_deg == 180);
    recording_close(file);
}

static void no_frame_spans_a_turn(void **state) {
    (void)state;
    doa_error error;
    recording_options joined = {.cut = CUT_NOWHERE, .max_frame_bytes = 99};
    assert_null(recording_open(NAMES, 1, &joined, &error));
    assert_non_null(strstr(error.message, "heading"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_frame_has_its_captures_pose),
        cmocka_unit_test(no_frame_spans_a_turn),
    };
    return cmocka_run_group_tests(tests, write_recording, remove_recording);
}
