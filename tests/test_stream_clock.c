/* The times of a stream's samples, from messages that come early, late or not at all. */
#include "core/stream_clock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* A message holds 10 ms. */
enum { RATE_HZ = 1000, SNAPSHOTS = 10, MS = 1000000 };

/* Returns the time of the message's first sample. */
static int64_t add(stream_clock *clock, int64_t now_ms, message_timing timing) {
    stream_clock_add(clock, SNAPSHOTS, now_ms * MS, timing);
    return stream_clock_time_ns(clock, SNAPSHOTS) / MS;
}

static void messages_that_were_held_up_keep_their_times(void **state) {
    (void)state;
    stream_clock clock = {.rate_hz = RATE_HZ};
    assert_int_equal(add(&clock, 10, MESSAGE_AFTER_GAP), 0);
    assert_int_equal(add(&clock, 23, MESSAGE_AWAITED), 10);
    for (int i = 2; i < 900; i++) {
        assert_int_equal(add(&clock, 9000 + i / 10, i % 7 ? MESSAGE_QUEUED : MESSAGE_AWAITED),
                         10 * i);
    }
}

static void a_late_first_message_is_corrected_by_the_next(void **state) {
    (void)state;
    stream_clock clock = {.rate_hz = RATE_HZ};
    add(&clock, 19, MESSAGE_AFTER_GAP);
    assert_int_equal(add(&clock, 20, MESSAGE_AWAITED), 10);
}

static void a_pause_shows_at_once_and_lost_samples_within_seconds(void **state) {
    (void)state;
    stream_clock clock = {.rate_hz = RATE_HZ};
    add(&clock, 10, MESSAGE_AFTER_GAP);
    assert_int_equal(add(&clock, 5010, MESSAGE_AFTER_GAP), 5000);
    for (int now_ms = 5100; now_ms < 9200; now_ms += 10) {
        add(&clock, now_ms, MESSAGE_AWAITED);
    }
    assert_int_equal(add(&clock, 9200, MESSAGE_AWAITED), 9190);
}

static void with_no_rate_a_sample_is_as_old_as_its_message(void **state) {
    (void)state;
    stream_clock clock = {0};
    assert_int_equal(add(&clock, 10, MESSAGE_AFTER_GAP), 10);
    assert_int_equal(add(&clock, 70, MESSAGE_QUEUED), 70);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_that_were_held_up_keep_their_times),
        cmocka_unit_test(a_late_first_message_is_corrected_by_the_next),
        cmocka_unit_test(a_pause_shows_at_once_and_lost_samples_within_seconds),
        cmocka_unit_test(with_no_rate_a_sample_is_as_old_as_its_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
