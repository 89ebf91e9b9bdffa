/* Wideband frames on each back end: the bins against a float64 transform, and tones' bearings. */
#include "tests/support/trial.h"

#include <stdlib.h>

#define LINE                                                                                       \
    "'speed_mps': 1500, 'geometry': {'type': 'ula', 'elements': 7, 'spacing_m': 0.25},"            \
    "'wideband': {'band_hz': [700, 2900], 'fft_size': %d}"

enum { SIZE = 7, RATE_HZ = 8000, SAMPLES = 4001 };

typedef struct {
    double azimuth_deg, frequency_hz, amplitude;
} tone;

/* Real tones over noise of unit power. */
static doa_answer record(float *samples, const tone *tones, int count, uint64_t seed) {
    for (int i = 0; i < SIZE * SAMPLES; i++) {
        int element = i / SAMPLES;
        double value = sqrt(12) * (reference_uniform(&seed) - 0.5);
        for (int s = 0; s < count; s++) {
            double early_s = element * 0.25 * sin(tones[s].azimuth_deg * M_PI / 180) / 1500;
            value += tones[s].amplitude * cos(2 * M_PI * tones[s].frequency_hz *
                                              (1.0 * (i % SAMPLES) / RATE_HZ + early_s));
        }
        samples[i] = (float)value;
    }
    doa_frame frame = {.type = SAMPLE_F32,
                       .channels = SIZE,
                       .snapshots = SAMPLES,
                       .sample_rate_hz = RATE_HZ,
                       .samples = samples};
    return (doa_answer){.frame = frame, .has_header = true};
}

static double complex *windowed_values(const float *samples, int fft_size, int bin, int windows) {
    double complex *values = calloc((size_t)SIZE * windows, sizeof *values);
    for (int i = 0; values != NULL && i < SIZE * windows; i++) {
        const float *window = samples + i / windows * SAMPLES + i % windows * (fft_size / 2);
        for (int t = 0; t < fft_size; t++) {
            values[i] += window[t] * pow(sin(M_PI * t / fft_size), 2) *
                         cexp(-2 * M_PI * I * bin * t / fft_size);
        }
    }
    return values;
}

static void the_last_bin_has_the_covariance_of_hann_windows(void **state) {
    (void)state;
    static float samples[SIZE * SAMPLES];
    const int sizes[] = {16, 18, 90, 256, 400};
    for (size_t run = 0; run < sizeof sizes / sizeof *sizes; run++) {
        int fft_size = sizes[run];
        int windows = SAMPLES / (fft_size / 2) - 1;
        trial *t = trial_open(false, LINE, fft_size);
        doa_answer answer = record(samples, &(tone){20, 2850, 3}, 1, run);
        const complex32 *found = trial_view(t, trial_run(t, &answer, 1), 0).covariance;
        double complex *values =
            windowed_values(samples, fft_size, 2900 * fft_size / RATE_HZ, windows);
        double complex *wanted = reference_covariance(values, SIZE, windows);
        for (int i = 0; i < SIZE * SIZE; i++) {
            double complex entry = (found[i].re + I * (double)found[i].im) / windows;
            assert_at_most(cabs(entry - wanted[i]), 1e-5 * creal(wanted[0]));
        }
        free(wanted);
        free(values);
        trial_close(t);
    }
}

static void tones_between_bins_keep_their_bearings_and_levels(void **state) {
    (void)state;
    static float samples[SIZE * SAMPLES];
    /* The third is the strongest, and just below the band. */
    const tone tones[] = {{55, 843, 100}, {-30, 2219, 3}, {10, 520, 300}};
    for (int run = 0; run < 3; run++) {
        trial *t = trial_open(run == 1, LINE "%s", 128, run == 2 ? ", 'averaging': 0.5" : "");
        doa_answer answer;
        for (int frame = 0; frame < 2; frame++) {
            answer = record(samples, tones, 3, frame);
            trial_answer(t, &answer, 1);
        }
        assert_int_equal(answer.result.source_count, 2);
        assert_at_most(fabsf(answer.result.noise_db), 0.5);
        for (int s = 0; s < 2; s++) {
            double in_band_db = 10 * log10(pow(tones[s].amplitude, 2) / 2 / (2200.0 / 4000));
            assert_at_most(
                fabs(answer.result.sources[s].direction.azimuth_deg - tones[s].azimuth_deg), 0.2);
            assert_at_most(fabs(answer.result.sources[s].snr_db - in_band_db), 1);
        }
        trial_close(t);
    }
}

static void a_frame_that_does_not_suit_the_band_is_told_why(void **state) {
    (void)state;
    static float samples[SIZE * SAMPLES];
    trial *t = trial_open(false, LINE, 128);
    const char *causes[] = {"too few for an FFT of 128", "takes time samples",
                            "outside the sampled one", "sample_rate_hz is 0", "no FFT bin"};
    enum { CAUSES = sizeof causes / sizeof *causes };
    doa_answer answers[CAUSES + 1];
    for (int i = 0; i <= CAUSES; i++) {
        answers[i] = record(samples, NULL, 0, 0);
    }
    answers[0].frame.snapshots = 127;
    answers[1].frame.kind = FRAME_COVARIANCE;
    answers[2].frame.sample_rate_hz = 5000;
    answers[3].frame.sample_rate_hz = 0;
    answers[4].frame.sample_rate_hz = 1e6;
    answers[CAUSES].frame.snapshots = 128;
    estimator_admit(t->estimator, answers, CAUSES + 1);
    for (int i = 0; i < CAUSES; i++) {
        assert_non_null(strstr(answers[i].error.message, causes[i]));
    }
    assert_int_equal(answers[CAUSES].error.code, ERROR_NONE);
    trial_close(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_bin_has_the_covariance_of_hann_windows),
        cmocka_unit_test(tones_between_bins_keep_their_bearings_and_levels),
        cmocka_unit_test(a_frame_that_does_not_suit_the_band_is_told_why),
    };
    return run_on_each_backend(tests, sizeof tests / sizeof *tests);
}
