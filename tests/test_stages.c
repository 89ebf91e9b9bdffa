/* Each stage of each back end, against the float64 reference. */
#include "tests/support/trial.h"

#include <stdlib.h>

#define COUNT_OF(list) (sizeof(list) / sizeof *(list))
#define LINE "'geometry': {'type': 'ula', 'elements': %d, 'spacing_m': 0.5}"

/* Round sizes and primes, on both sides of each size at which a kernel or a library takes over. */
static const int SIZES[] = {2, 3, 5, 8, 9, 16, 17, 31, 32, 33, 64, 67, 130, 256, 521};
static const reference_source THREE[] = {{-31.3, 0, 10}, {12.7, 0, 7}, {48.1, 0, 3}};

static double complex widen(complex32 value) {
    return value.re + I * (double)value.im;
}

static double relative_error(const complex32 *found, double unit, const double complex *wanted,
                             int size) {
    double error = 0;
    double total = 0;
    for (int i = 0; i < size * size; i++) {
        error += pow(cabs(widen(found[i]) * unit - wanted[i]), 2);
        total += pow(cabs(wanted[i]), 2);
    }
    return sqrt(error / total);
}

static void check_covariances(bool library, int size, const int *lengths, int count) {
    trial *t = trial_open(library, LINE ", 'sources': 1", size);
    uint64_t seed = size;
    double complex *scenes[8] = {0};
    doa_answer answers[8];
    for (int i = 0; i < count; i++) {
        scenes[i] = reference_scene(t->array, THREE, 3, lengths[i], &seed);
        answers[i] = trial_snapshots(t, scenes[i], lengths[i]);
    }
    for (int done = 0; done < count;) {
        const frame_batch *batch = trial_run(t, answers + done, count - done);
        for (int i = 0; i < batch->frame_count && done < count; i++, done++) {
            double complex *wanted = reference_covariance(scenes[done], size, lengths[done]);
            const complex32 *found = trial_view(t, batch, i).covariance;
            assert_at_most(relative_error(found, 1.0 / lengths[done], wanted, size), 1e-6);
            free(wanted);
            free(scenes[done]);
        }
    }
    trial_close(t);
}

static void covariance_of_mixed_lengths(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        check_covariances(false, SIZES[i], (int[]){1, 7, 251, 64, 1031}, SIZES[i] > 256 ? 3 : 5);
        check_covariances(false, SIZES[i], (int[]){61, 61}, 2);
    }
    check_covariances(true, 67, (int[]){61, 2500}, 2);
    check_covariances(true, 7, (int[]){1, 7, 251, 64, 1031}, 5);
}

static void covariance_keeps_its_precision_over_a_long_frame(void **state) {
    (void)state;
    check_covariances(false, 3, (int[]){500009}, 1);
}

static void check_subspace(const trial *t, const subspace *signal, const reference_eigen *eigen,
                           int count) {
    assert_int_equal(signal->count, count);
    for (int k = 0; k < count; k++) {
        const float *rows = subspace_vector(signal, t->model, k);
        double complex vector[MAX_ELEMENTS];
        for (int i = 0; i < eigen->size; i++) {
            vector[i] = widen(complex_of(rows[i], rows[t->model->pitch + i]));
        }
        assert_at_most(fabs(signal->values[k] - eigen->values[k]), 1e-5 * eigen->values[0]);
        assert_at_most(reference_outside(eigen, count, vector), 1e-6);
    }
    /* Together the vectors must also span the whole subspace, and not one direction twice. */
    double length = 0;
    for (int i = 0; i < 2 * t->model->pitch; i++) {
        double sum = 0;
        for (int k = 0; i % t->model->pitch < eigen->size && k < count; k++) {
            sum += subspace_vector(signal, t->model, k)[i];
        }
        length += sum * sum;
    }
    assert_at_most(fabs(length - count), 1e-4);
}

static void check_spectrum(const trial *t, const search_grid *grid, const float *spectrum,
                           const reference_eigen *eigen, int count) {
    for (int cell = 0; cell < grid_cells(grid); cell += 1 + grid_cells(grid) / 1500) {
        int column = cell / grid->elevations;
        double azimuth = grid->azimuth_turns + (double)grid->azimuth_step_turns * column;
        double elevation =
            grid->elevation_turns + (double)grid->elevation_step_turns * (cell % grid->elevations);
        double wanted = reference_null(eigen, count, t->array, 360 * azimuth, 360 * elevation);
        assert_at_most(fabs(spectrum[cell] - wanted), 1e-3);
    }
}

/* Closes the trial and frees the matrix. Returns whether the library solved it. */
static bool check_stages(trial *t, double complex *matrix, int snapshots, int count) {
    /* A GPU takes a small array's lone frame another way than its batches. */
    enum { MANY = 17 };
    doa_answer answers[MANY];
    int frames = t->array.elements <= 16 ? MANY : 1;
    for (int i = 0; i < frames; i++) {
        answers[i] = trial_covariance(t, matrix, snapshots);
    }
    const frame_batch *batch = trial_run(t, answers, frames);
    reference_eigen eigen = reference_solve(matrix, t->array.elements);
    backend_view view = {0};
    for (int last = 0; last < frames; last += MANY - 1) {
        view = trial_view(t, batch, last);
        check_subspace(t, view.subspaces, &eigen, count);
        check_spectrum(t, &batch->frames->grid, view.spectrum, &eigen, count);
    }
    reference_release(&eigen);
    free(matrix);
    trial_close(t);
    return view.by_library;
}

static double complex *sampled(const trial *t, const reference_source *sources, int count) {
    uint64_t seed = t->array.elements;
    double complex *scene = reference_scene(t->array, sources, count, 200, &seed);
    double complex *matrix = reference_covariance(scene, t->array.elements, 200);
    free(scene);
    return matrix;
}

/* The header understates the snapshots, so that no chance peak of the noise is counted. */
static bool check_scene(trial *t, const reference_source *sources, int count) {
    return check_stages(t, sampled(t, sources, count), 150, count);
}

static void both_solvers_at_every_size(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        int count = min_int(3, (SIZES[i] + 1) / 2);
        assert_false(check_scene(trial_open(false, LINE, SIZES[i]), THREE, count));
        assert_false(
            check_scene(trial_open(false, LINE ", 'sources': %d", SIZES[i], count), THREE, count));
        assert_true(check_scene(trial_open(true, LINE, SIZES[i]), THREE, count));
    }
}

static void the_largest_array(void **state) {
    (void)state;
    assert_false(check_scene(trial_open(false, LINE, MAX_ELEMENTS), THREE, 3));
}

static void planes_with_more_sources_than_one_tile_holds(void **state) {
    (void)state;
    reference_source sources[9];
    for (int s = 0; s < 9; s++) {
        sources[s] = (reference_source){40 * s - 170, 20 + 25 * (s % 2), 10};
    }
    for (int side = 4; side <= 13; side += 3) {
        const char *plane = "'plane': 'xy', 'spacing_m': 0.5}, 'max_sources': 9";
        check_scene(trial_open(false, "'geometry': {'type': 'ura', 'columns': %d, 'rows': %d, %s",
                               side, side, plane),
                    sources, 9);
    }
}

/* Equal sources on orthogonal beams give one eigenvalue several times over. */
static void repeated_and_close_eigenvalues(void **state) {
    (void)state;
    const double gaps_db[] = {0, 1e-5, 1e-3};
    for (int size = 8; size <= 128; size *= 4) {
        for (int run = 0; run < 12; run++) {
            reference_source sources[6];
            for (int s = 0; s < 6; s++) {
                double sine = (2.0 * s - 5) / 8;
                double snr_db = (run / 3 % 2 ? 20 : -5) + s * gaps_db[run % 3];
                sources[s] = (reference_source){asin(sine) * 180 / M_PI, 0, snr_db};
            }
            trial *t = trial_open(false, LINE "%s", size, run < 6 ? "" : ", 'sources': 6");
            check_stages(t, reference_exact_covariance(t->array, sources, 6), 100000, 6);
        }
    }
}

/* So many vectors from within the noise lie too close together for the steps that Lanczos has. */
static void the_library_takes_over_where_lanczos_does_not_converge(void **state) {
    (void)state;
    trial *t = trial_open(false, LINE ", 'sources': 32", 263);
    double complex *noise = sampled(t, THREE, 0);
    for (int i = 0; i < 263; i++) {
        noise[i * 264] = 1; /* even floors, which are not levelled */
    }
    assert_true(check_stages(t, noise, 100000000, 32));
}

/* An argument picks tests by a pattern. */
int main(int argc, char **argv) {
    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covariance_of_mixed_lengths),
        cmocka_unit_test(covariance_keeps_its_precision_over_a_long_frame),
        cmocka_unit_test(both_solvers_at_every_size),
        cmocka_unit_test(the_largest_array),
        cmocka_unit_test(planes_with_more_sources_than_one_tile_holds),
        cmocka_unit_test(repeated_and_close_eigenvalues),
        cmocka_unit_test(the_library_takes_over_where_lanczos_does_not_converge),
    };
    return run_on_each_backend(tests, COUNT_OF(tests));
}
