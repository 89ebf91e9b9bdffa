#include "core/clock.h"
#include "daemon/tally.h"
#include "daemon/units.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Minutes, so that the time which the test itself takes cannot matter. */
static void add_answers(tally *counts, int count, int64_t latency_min) {
    doa_answer answer = {.arrival_ns = monotonic_ns() - latency_min * 60 * NS_PER_S};
    for (int i = 0; i < count; i++)
        tally_add_answers(counts, &answer, 1);
}

static void assert_quantile(const tally *counts, double quantile, double latency_min) {
    double ratio = tally_latency_us(counts, quantile) / (latency_min * 60e6);
    assert_true(ratio >= 1 && ratio <= 1.125);
}

static void quantiles_are_at_most_an_eighth_too_high(void **state) {
    (void)state;
    tally counts = {0};
    add_answers(&counts, 50, 5);
    add_answers(&counts, 49, 11);
    add_answers(&counts, 1, 47);
    assert_quantile(&counts, 0.5, 5);
    assert_quantile(&counts, 0.51, 11);
    assert_quantile(&counts, 0.99, 11);
    assert_quantile(&counts, 1, 47);
    assert_int_equal(tally_faster_than(&counts, 1 << 28), 0);
    assert_int_equal(tally_faster_than(&counts, 1 << 29), 50);
    assert_int_equal(tally_faster_than(&counts, 1 << 30), 99);
}

static void old_answers_leave_the_quantiles_but_not_the_histogram(void **state) {
    (void)state;
    tally counts = {0};
    add_answers(&counts, 3, 100000);
    tally_age(&counts);
    add_answers(&counts, 1, 5);
    tally_age(&counts);
    assert_quantile(&counts, 1, 5);
    tally_age(&counts);
    assert_true(isnan(tally_latency_us(&counts, 1)));
    assert_int_equal(tally_faster_than(&counts, UINT64_MAX), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_at_most_an_eighth_too_high),
        cmocka_unit_test(old_answers_leave_the_quantiles_but_not_the_histogram),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
