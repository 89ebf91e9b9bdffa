#include "ctl/console.h"
#include "ctl/looks.h"
#include "dsp/array/calibration.h"
#include "dsp/array/shape.h"

/* Adding zero turns a rounded -0 into 0. */
static double rounded(double value, double steps) {
    return round(value * steps) / steps + 0.0;
}

static void print_list(const char *key, const double *values, uint32_t count, double steps) {
    printf("\"%s\": [", key);
    for (uint32_t i = 0; i < count; i++) {
        printf("%s%.8g", i > 0 ? ", " : "", rounded(values[i], steps));
    }
    printf("]");
}

static void print_calibration(const measured_calibration *found, uint32_t size) {
    printf("{");
    print_list("gain_db", found->gain_db, size, 1e3);
    printf(", ");
    print_list("phase_deg", found->phase_deg, size, 1e3);
    if (found->reference_hz > 0) {
        printf(", \"frequency_hz\": %.17g, ", found->reference_hz);
        print_list("delay_s", found->delay_s, size, 1e18);
    }
    for (uint32_t i = 0; found->coupling != NULL && i < size * size; i++) {
        const char *before = i == 0 ? ", \"coupling\": [[" : (i % size == 0 ? "], [" : ", ");
        printf("%s[%g, %g]", before, rounded(found->coupling[i][0], 1e5),
               rounded(found->coupling[i][1], 1e5));
    }
    printf(found->coupling != NULL ? "]]}\n" : "}\n");
}

/* As `peak_db` would show it, up to what float can. */
static double peak_db(look_score score) {
    return -10 * log10(fmax(score.misfit, 1e-7));
}

static void report_cover(const char *angle, double covered_deg, angle_range scan) {
    if (2 * covered_deg < range_span_deg(scan)) {
        console_note("the directions cover %.0f of the scan's %.0f degrees of %s, and that check "
                     "holds only there. Where the antennas couple, bearings elsewhere can be worse "
                     "than with no calibration: measure there too, or narrow the scan",
                     covered_deg, range_span_deg(scan), angle);
    }
}

static void report_check(const measured_calibration *found, const array_settings *array) {
    if (found->directions == 1) {
        console_note("one direction cannot show whether this holds in others. Where the antennas "
                     "couple, it can make bearings worse than no calibration does. To find out, "
                     "give several --source and file pairs, or a turn with --to");
        return;
    }
    char without[48] = "no bearing";
    if (found->uncalibrated.misfit < LOST_BEARING_MISFIT) {
        snprintf(without, sizeof without, "%.2f degrees", found->uncalibrated.error_deg);
    }
    console_note("measured %s from %zu directions",
                 found->coupling != NULL ? "gains, phases and coupling"
                                         : "gains and phases, and no coupling,",
                 found->directions);
    console_note("on directions left out of the fit, the median error is %.2f degrees and peak_db "
                 "%.0f; with no calibration, %s and %.0f",
                 found->calibrated.error_deg, peak_db(found->calibrated), without,
                 peak_db(found->uncalibrated));
    report_cover("azimuth", found->covered.azimuth_deg, array->azimuth);
    report_cover("elevation", found->covered.elevation_deg, array->elevation);
}

static void report(const measured_calibration *found, const array_settings *array) {
    report_check(found, array);
    if (found->reference_hz > 0) {
        console_note("measured delays from %zu carriers, %.10g to %.10g Hz", found->carriers,
                     found->lowest_hz, found->highest_hz);
    } else if (found->carriers > 1) {
        console_note("measured no delays, which takes carriers 0.5%% apart or more, and some "
                     "direction or carrier twice");
    }
    if (found->coupling != NULL && array->averaging > 0) {
        console_note("to use the coupling, take `averaging` out of the config");
    }
}

bool run_calibrate(const job *task, doa_error *error) {
    const array_settings *array = &task->array->settings;
    look_list list = {0};
    measured_calibration found = {0};
    bool measured = looks_read(&list, task, error) &&
                    calibration_measure(array, list.looks.data, list.count, &found, error);
    if (measured) {
        print_calibration(&found, array->elements);
        report(&found, array);
    }
    free(found.coupling);
    looks_free(&list);
    return measured;
}
