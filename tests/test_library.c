/* The public estimator from C, where the sanitizers see it. */
#include "include/doad.h"

#include <complex.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { FRAMES = 311, ELEMENTS = 5, SNAPSHOTS = 37, CALLERS = 3 };

static const char ARRAY[] =
    "{\"frequency_hz\": 1e9, \"sources\": 1,"
    " \"geometry\": {\"type\": \"ula\", \"elements\": 5, \"spacing_wavelengths\": 0.5}}";

/* The frames count fastest, so that none lies in one piece. */
static float complex samples[SNAPSHOTS][ELEMENTS][FRAMES];
static const int64_t STRIDES[] = {sizeof ***samples, sizeof **samples, sizeof *samples};
static const doad_frames ALL = {samples,  DOAD_SAMPLE_CF32, FRAMES,
                                ELEMENTS, SNAPSHOTS,        .strides = STRIDES};

static double azimuth_deg(size_t frame) {
    return -50 + 0.3 * (double)frame;
}

static int simulate(void **state) {
    for (size_t i = 0; i < (size_t)FRAMES * ELEMENTS * SNAPSHOTS; i++) {
        size_t frame = i % FRAMES, element = i / FRAMES % ELEMENTS, t = i / FRAMES / ELEMENTS;
        double step = M_PI * sin(azimuth_deg(frame) * M_PI / 180);
        samples[t][element][frame] = cexp(I * ((double)t + step * (double)element));
    }
    *state = doad_finder_create(ARRAY, &(doad_finder_options){"cpu", .threads = 3}, NULL);
    return *state == NULL;
}

static int finish(void **state) {
    doad_finder_destroy(*state);
    return 0;
}

static void *estimate_all(void *finder) {
    doad_results *results = doad_results_create();
    doad_finder_estimate(finder, &ALL, results, NULL);
    return results;
}

static void threads_share_a_finder(void **state) {
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        assert_int_equal(pthread_create(&callers[i], NULL, estimate_all, *state), 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        void *results;
        pthread_join(callers[i], &results);
        assert_int_equal(doad_results_frames(results), FRAMES);
        for (size_t frame = 0; frame < FRAMES; frame++) {
            double found_deg = doad_results_value(results, frame, 0, DOAD_AZIMUTH_DEG);
            assert_true(fabs(found_deg - azimuth_deg(frame)) < 0.01);
        }
        doad_results_destroy(results);
    }
}

static void json_is_cut_to_its_room(void **state) {
    doad_results *results = estimate_all(*state);
    char text[10];
    assert_true(doad_results_json(results, 0, text, sizeof text) > sizeof text);
    assert_string_equal(text, "{\"array\":");
    doad_results_destroy(results);
}

static void a_refused_call_leaves_no_results(void **state) {
    doad_results *results = estimate_all(*state);
    doad_frames bad[] = {ALL, ALL, ALL, ALL, ALL};
    bad[0].samples = NULL;
    bad[1].type = (doad_sample_type)99;
    bad[2].channels = ELEMENTS - 1;
    bad[3].label_count = 1;
    bad[4].on_gpu = true;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        doad_error error = {0};
        assert_false(doad_finder_estimate(*state, &bad[i], results, &error));
        assert_true(error.code != NULL && strlen(error.message) > 0);
        assert_int_equal(doad_results_frames(results), 0);
    }
    doad_results_destroy(results);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_a_finder),
        cmocka_unit_test(json_is_cut_to_its_room),
        cmocka_unit_test(a_refused_call_leaves_no_results),
    };
    return cmocka_run_group_tests(tests, simulate, finish);
}
