/* Finds, with no daemon, a tone that reaches a half-wavelength line of 8 elements from 25 degrees.
 * Build: cc -o estimate examples/estimate.c $(pkg-config --cflags --libs doad) -lm */
#include <complex.h>
#include <doad.h>
#include <math.h>
#include <stdio.h>

enum { ELEMENTS = 8, SNAPSHOTS = 256 };

static const char ARRAY[] =
    "{\"frequency_hz\": 2.4e9,"
    " \"geometry\": {\"type\": \"ula\", \"elements\": 8, \"spacing_wavelengths\": 0.5}}";

int main(void) {
    static float complex samples[ELEMENTS * SNAPSHOTS];
    for (int i = 0; i < ELEMENTS * SNAPSHOTS; i++) {
        int element = i / SNAPSHOTS;
        samples[i] = cexp(I * (0.3 * (i % SNAPSHOTS) + M_PI * sin(25 * M_PI / 180) * element));
    }
    doad_frames frames = {samples, DOAD_SAMPLE_CF32, .count = 1, .channels = ELEMENTS,
                          .snapshots = SNAPSHOTS};

    doad_error error = {"no_memory", "out of memory"};
    doad_results *results = doad_results_create();
    doad_finder *finder = results != NULL ? doad_finder_create(ARRAY, NULL, &error) : NULL;
    bool found = finder != NULL && doad_finder_estimate(finder, &frames, results, &error) &&
                 !doad_results_error(results, 0, &error);
    for (uint32_t i = 0; found && i < doad_results_count(results, 0); i++) {
        printf("a source at %.1f degrees\n", doad_results_value(results, 0, i, DOAD_AZIMUTH_DEG));
    }
    if (!found) {
        fprintf(stderr, "estimate: %s\n", error.message);
    }
    doad_finder_destroy(finder);
    doad_results_destroy(results);
    return found ? 0 : 1;
}
