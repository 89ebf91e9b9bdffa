/* When an average goes on, and when it starts afresh. */
#include "dsp/covariance/average.h"
#include "tests/support/reference.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const double KEPT = 0.99;
static const int64_t MS = 1000000;

static double heading_deg = NAN;

/* Returns whether earlier frames count in this one's answer. */
static bool add(running_average *average, double power, int snapshots, int64_t time_ns) {
    average_frame frame = {{.bins = 1}, time_ns, 1, power, power, {heading_deg, NAN, NAN}, 1};
    staged_frame staged = {.snapshots = (float)snapshots};
    average_add(average, KEPT, &frame, &staged);
    return staged.keep > 0;
}

static running_average settled(int snapshots) {
    running_average average = {0};
    for (int i = 0; i < 200; i++) {
        assert_int_equal(add(&average, 1, snapshots, i * MS), i > 0);
    }
    return average;
}

static void silence_and_a_wild_frame_leave_no_trace(void **state) {
    (void)state;
    const double powers[] = {0, 1e-12, 50, 1e24};
    for (int i = 0; i < 8; i++) {
        int snapshots = i < 4 ? 1 : 256;
        running_average average = settled(snapshots);
        assert_false(add(&average, powers[i % 4], snapshots, 200 * MS));
        assert_false(add(&average, 1, snapshots, 201 * MS));
        assert_true(add(&average, 1, snapshots, 202 * MS));
    }
}

static void a_new_level_is_averaged_from_its_second_frame(void **state) {
    (void)state;
    running_average average = settled(256);
    assert_true(add(&average, 5, 256, 200 * MS));
    assert_false(add(&average, 0.01, 256, 201 * MS));
    assert_true(add(&average, 0.01, 256, 202 * MS));
}

static void the_scatter_of_single_snapshots_is_no_jump(void **state) {
    (void)state;
    running_average average = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        assert_int_equal(add(&average, -log(reference_uniform(&seed)), 1, 0), i > 0);
    }
}

static void a_gap_ends_it_but_a_slow_pace_does_not(void **state) {
    (void)state;
    running_average average = settled(256);
    assert_true(add(&average, 1, 256, 250 * MS));
    assert_false(add(&average, 1, 256, 5000 * MS));
    assert_true(add(&average, 1, 256, 10000 * MS));
    assert_true(add(&average, 1, 256, 10001 * MS));
    assert_false(add(&average, 1, 256, 0));
}

static void a_turn_shortens_it_and_a_leap_ends_it(void **state) {
    (void)state;
    running_average average = settled(256);
    for (int i = 0; i < 1000; i++) {
        heading_deg = fmod(355 + 0.01 * i, 360);
        assert_true(add(&average, 1, 256, (200 + i) * MS));
        assert_true(fabs(remainder(heading_deg - average.pose.heading_deg, 360)) < 0.055);
    }
    assert_true(1 / average.variance > 4 * 256);
    heading_deg += 1;
    assert_false(add(&average, 1, 256, 1200 * MS));
    for (int i = 0; i < 1000; i++) {
        assert_true(add(&average, 1, 256, (1201 + i) * MS));
    }
    assert_true(1 / average.variance > 190 * 256);
    heading_deg = NAN;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(silence_and_a_wild_frame_leave_no_trace),
        cmocka_unit_test(a_new_level_is_averaged_from_its_second_frame),
        cmocka_unit_test(the_scatter_of_single_snapshots_is_no_jump),
        cmocka_unit_test(a_gap_ends_it_but_a_slow_pace_does_not),
        cmocka_unit_test(a_turn_shortens_it_and_a_leap_ends_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
