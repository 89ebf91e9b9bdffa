/* The search and the refinement, against weighted subspace fitting in float64. */
#include "tests/support/trial.h"

#include <stdlib.h>

/* Of the cost: the gain at which the refinement stops. */
static const double TOLERANCE = 0.05;

enum { FRAMES = 12, SNAPSHOTS = 200 };

static double angle_or_zero(double angle_deg) {
    return isnan(angle_deg) ? 0 : angle_deg;
}

static reference_source direction_of(const doa_source *source) {
    return (reference_source){source->direction.azimuth_deg,
                              angle_or_zero(source->direction.elevation_deg), 0};
}

/* No angle can move by a tenth of its sigma and fit better, beyond the refinement's tolerance. */
static void assert_at_minimum(const trial *t, const reference_eigen *eigen,
                              const doa_result *result, reference_source found[3]) {
    double cost = reference_fit_cost(eigen, t->array, found, 3, SNAPSHOTS / 2);
    for (int move = 0; move < 3 * (scans_elevation(&t->model->scan) ? 4 : 2); move++) {
        const doa_source *source = &result->sources[move % 3];
        double *angle = move < 6 ? &found[move % 3].azimuth_deg : &found[move % 3].elevation_deg;
        double step = (move < 6 ? source->azimuth_sigma_deg : source->elevation_sigma_deg) *
                      (move % 2 ? 0.1 : -0.1);
        *angle += step;
        assert_at_most(cost - reference_fit_cost(eigen, t->array, found, 3, SNAPSHOTS / 2),
                       TOLERANCE);
        *angle -= step;
    }
}

static void assert_fits(const trial *t, const double complex *matrix, const doa_result *result,
                        const reference_source truths[3]) {
    assert_int_equal(result->source_count, 3);
    reference_eigen eigen = reference_solve(matrix, t->array.elements);
    reference_source found[3];
    for (int s = 0; s < 3; s++) {
        const doa_source *source = &result->sources[s];
        found[s] = direction_of(source);
        double null =
            reference_null(&eigen, 3, t->array, found[s].azimuth_deg, found[s].elevation_deg);
        assert_at_most(fabs(source->peak_db + 10 * log10(null)), 0.5);
        double nearest_deg = INFINITY;
        for (int k = 0; k < 3; k++) {
            nearest_deg = fmin(reference_apart_deg(found[s], truths[k]), nearest_deg);
        }
        assert_at_most(nearest_deg, 3 * hypot(source->azimuth_sigma_deg,
                                              angle_or_zero(source->elevation_sigma_deg)));
    }
    assert_at_most(reference_fit_cost(&eigen, t->array, found, 3, SNAPSHOTS / 2),
                   reference_fit_cost(&eigen, t->array, truths, 3, SNAPSHOTS / 2) + TOLERANCE);
    assert_at_minimum(t, &eigen, result, found);
    reference_release(&eigen);
}

/* Both of a pair must be reported, however close they are. */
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
        assert_fits(t, matrices[i], &answers[i].result, truths[i]);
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

/* They share a few cells, so MUSIC's scan shows only one peak. */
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
        doa_answer answer = trial_covariance(t, matrix, SNAPSHOTS / 2);
        trial_answer(t, &answer, 1);
        assert_fits(t, matrix, &answer.result, truths);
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
