/* The coarse search and the refinement, against a walk on fine grids in float64. */
#include "tests/support/trial.h"

#include <stdlib.h>

enum { FRAMES = 12, SNAPSHOTS = 200 };

/* Walks downhill on ever finer grids. */
static reference_source bottom_of(const trial *t, const reference_eigen *eigen, int count,
                                  reference_source at, double step_deg) {
    bool flat = !scans_elevation(&t->model->scan);
    double lowest = INFINITY;
    while (step_deg > 1e-5) {
        reference_source from = at;
        for (int i = flat ? 3 : 0; i < (flat ? 6 : 9); i++) {
            int rows = i / 3 - 1;
            reference_source near = {from.azimuth_deg + (i % 3 - 1) * step_deg,
                                     from.elevation_deg + rows * step_deg, 0};
            double null =
                reference_null(eigen, count, t->array, near.azimuth_deg, near.elevation_deg);
            at = null < lowest ? near : at;
            lowest = fmin(null, lowest);
        }
        step_deg /= reference_apart_deg(from, at) > 0 ? 1 : 2;
    }
    at.snr_db = -10 * log10(lowest);
    return at;
}

static double angle_or_zero(double angle_deg) {
    return isnan(angle_deg) ? 0 : angle_deg;
}

static void assert_reports(const doa_result *result, reference_source bottom) {
    for (uint32_t s = 0; s < result->source_count; s++) {
        const doa_source *source = &result->sources[s];
        reference_source found = {source->direction.azimuth_deg,
                                  angle_or_zero(source->direction.elevation_deg), 0};
        if (reference_apart_deg(found, bottom) <= 0.01) {
            assert_at_most(fabs(source->peak_db - bottom.snr_db), 0.5);
            return;
        }
    }
    fail_msg("no source at %.4f, %.4f", bottom.azimuth_deg, bottom.elevation_deg);
}

/* Every null that lies by a true source must be reported, however close two of them are. */
static void check_pairs(trial *t, double apart_deg, double snr_db) {
    bool flat = !scans_elevation(&t->model->scan);
    uint64_t seed = (uint64_t)(apart_deg * 100);
    reference_source truths[FRAMES][3];
    double complex *matrices[FRAMES];
    doa_answer answers[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        double slant = flat ? 0 : 2 * M_PI * reference_uniform(&seed);
        reference_source first = {25 * reference_uniform(&seed),
                                  flat ? 0 : 35 + 10 * reference_uniform(&seed), snr_db};
        truths[i][0] = truths[i][1] = first;
        truths[i][1].azimuth_deg += apart_deg * cos(slant);
        truths[i][1].elevation_deg += apart_deg * sin(slant);
        truths[i][2] = (reference_source){-55, first.elevation_deg, snr_db - 5};
        double complex *scene = reference_scene(t->array, truths[i], 3, SNAPSHOTS, &seed);
        matrices[i] = reference_covariance(scene, t->array.elements, SNAPSHOTS);
        free(scene);
        /* Understated, so that no chance peak of the noise is counted. */
        answers[i] = trial_covariance(t, matrices[i], SNAPSHOTS / 2);
    }
    trial_answer(t, answers, FRAMES);
    for (int i = 0; i < FRAMES; i++) {
        reference_eigen eigen = reference_solve(matrices[i], t->array.elements);
        for (int s = 0; s < 3; s++) {
            assert_reports(&answers[i].result,
                           bottom_of(t, &eigen, 3, truths[i][s], apart_deg / 16));
        }
        reference_release(&eigen);
        free(matrices[i]);
    }
}

static void check_geometry(const char *geometry, double beam_deg) {
    for (int fixed = 0; fixed < 2; fixed++) {
        trial *t = trial_open(false, "'geometry': {%s}%s", geometry, fixed ? ", 'sources': 3" : "");
        check_pairs(t, beam_deg / 12, 40);
        for (int fifths = 1; fifths <= 6; fifths++) {
            check_pairs(t, beam_deg * fifths / 5, 30);
        }
        trial_close(t);
    }
}

static void close_pairs_on_lines(void **state) {
    (void)state;
    check_geometry("'type': 'ula', 'elements': 8, 'spacing_m': 0.5", 14);
    check_geometry("'type': 'ula', 'elements': 37, 'spacing_m': 0.45", 3.4);
}

static void close_pairs_on_planes(void **state) {
    (void)state;
    check_geometry("'type': 'uca', 'elements': 13, 'radius_m': 1, 'clockwise': false", 22);
    check_geometry("'type': 'ura', 'columns': 7, 'rows': 5, 'spacing_m': 0.5", 18);
}

/* They share a few cells, so only the finer scan around the first peak shows all three. */
static void three_sources_within_a_beam(void **state) {
    (void)state;
    trial *t =
        trial_open(false, "'geometry': {'type': 'ura', 'columns': 4, 'rows': 4, 'spacing_m': 0.5}");
    uint64_t seed = 3;
    for (int turn = 0; turn < 6; turn++) {
        reference_source truths[3];
        for (int s = 0; s < 3; s++) {
            double angle = 0.4 * turn + 2 * M_PI * s / 3;
            truths[s] = (reference_source){7 * turn + 5 * cos(angle), 10 + 5 * sin(angle), 30};
        }
        double complex *scene = reference_scene(t->array, truths, 3, SNAPSHOTS, &seed);
        double complex *matrix = reference_covariance(scene, t->array.elements, SNAPSHOTS);
        reference_eigen eigen = reference_solve(matrix, t->array.elements);
        doa_answer answer = trial_covariance(t, matrix, SNAPSHOTS / 2);
        trial_answer(t, &answer, 1);
        for (int s = 0; s < 3; s++) {
            assert_reports(&answer.result, bottom_of(t, &eigen, 3, truths[s], 0.5));
        }
        reference_release(&eigen);
        free(matrix);
        free(scene);
    }
    trial_close(t);
}

static void a_batch_agrees_with_its_frames_alone(void **state) {
    (void)state;
    enum { MANY = 101 };
    trial *t = trial_open(
        false, "'geometry': {'type': 'uca', 'elements': 7, 'radius_m': 0.5, 'clockwise': true}");
    uint64_t seed = 5;
    double complex *scenes[MANY];
    doa_answer answers[MANY];
    doa_source together[MANY];
    for (int i = 0; i < MANY; i++) {
        int snapshots = 20 + 37 * (i % 5);
        scenes[i] = reference_scene(t->array, &(reference_source){3.5 * i - 175, 50, 20}, 1,
                                    snapshots, &seed);
        answers[i] = trial_snapshots(t, scenes[i], snapshots);
        answers[i].frame.frequency_hz = 3e8 + 1e5 * i;
    }
    trial_answer(t, answers, MANY);
    for (int i = 0; i < MANY; i++) {
        assert_int_equal(answers[i].result.source_count, 1);
        together[i] = answers[i].result.sources[0];
    }
    for (int i = 0; i < MANY; i++) {
        trial_answer(t, &answers[i], 1);
        const doa_source *alone = answers[i].result.sources;
        assert_at_most(fabs(alone->direction.azimuth_deg - together[i].direction.azimuth_deg),
                       1e-3);
        assert_at_most(fabs(alone->direction.elevation_deg - together[i].direction.elevation_deg),
                       1e-3);
        assert_at_most(fabsf(alone->snr_db - together[i].snr_db), 1e-2);
        free(scenes[i]);
    }
    trial_close(t);
}

/* An argument picks tests by a pattern. */
int main(int argc, char **argv) {
    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(close_pairs_on_lines),
        cmocka_unit_test(close_pairs_on_planes),
        cmocka_unit_test(three_sources_within_a_beam),
        cmocka_unit_test(a_batch_agrees_with_its_frames_alone),
    };
    return run_on_each_backend(tests, sizeof tests / sizeof *tests);
}
