#include "dsp/array/calibration.h"

#include "dsp/array/shape.h"

#include <stdlib.h>

/* An element that gets less than this share of the mean pilot power has no phase to measure. */
static const double LEAST_SHARE = 1e-4;
/* Carriers within this share of each other would give delays that are mostly noise. */
static const double LEAST_CARRIER_SPAN = 0.005;
/* Nearer directions than this are one. */
static const double SAME_DIRECTION_DEG = 1e-3;

/* Neighbouring directions are left out together, or a slow turn would be tested on its own data.
 * With two such blocks for each element, one is about half a beam wide, and the rest still span it.
 */
enum { MOST_FOLDS = 8, BLOCKS_PER_ELEMENT = 2 };
/* Each ridge is a tenth of the one before, from 1. Model 0 has no coupling, and model k has gone
 * through k ridges. */
enum { RIDGES = 6, MODELS = 1 + RIDGES };
/* A freer model has to leave less than this share of the misfit. */
static const double FREER_MODEL_MISFIT = 0.8;

/* An array that needs no calibration gets one of noise, which is worse than none by under this. */
static const look_score NEGLIGIBLE = {.misfit = 1e-3, .error_deg = 0.1};

#define REFUSE(error, ...) error_set(error, ERROR_BAD_SAMPLES, __VA_ARGS__)

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

static int by_direction(const void *a, const void *b) {
    doa_direction first = ((const pilot_look *)a)->direction;
    doa_direction second = ((const pilot_look *)b)->direction;
    int order = compare(first.azimuth_deg, second.azimuth_deg);
    return order != 0 ? order : compare(first.elevation_deg, second.elevation_deg);
}

static int by_carrier(const void *a, const void *b) {
    int order =
        compare(((const pilot_look *)a)->frequency_hz, ((const pilot_look *)b)->frequency_hz);
    return order != 0 ? order : by_direction(a, b);
}

/* Returns how many directions there are. */
static size_t assign_folds(pilot_look *looks, size_t count, int elements) {
    for (size_t l = 0; l < count; l++) {
        double *azimuth_deg = &looks[l].direction.azimuth_deg;
        *azimuth_deg -= 360 * floor(*azimuth_deg / 360 + 0.5);
    }
    qsort(looks, count, sizeof *looks, by_direction);
    int last = 0;
    for (size_t l = 0, first = 0; l < count; l++) {
        if (degrees_apart(looks[l].direction, looks[first].direction) > SAME_DIRECTION_DEG) {
            first = l;
            last++;
        }
        looks[l].fold = last;
    }
    int blocks = min_int(last + 1, max_int(MOST_FOLDS, BLOCKS_PER_ELEMENT * elements));
    for (size_t l = 0; l < count; l++) {
        looks[l].fold = (int)((int64_t)looks[l].fold * blocks / (last + 1) % MOST_FOLDS);
    }
    return (size_t)last + 1;
}

/* The looks are in the order of their azimuths. */
static void survey_directions(const pilot_look *looks, size_t count, measured_calibration *out) {
    double widest_gap_deg =
        360 + looks[0].direction.azimuth_deg - looks[count - 1].direction.azimuth_deg;
    double lowest_deg = looks[0].direction.elevation_deg;
    double highest_deg = lowest_deg;
    for (size_t l = 1; l < count; l++) {
        doa_direction at = looks[l].direction;
        widest_gap_deg = fmax(at.azimuth_deg - looks[l - 1].direction.azimuth_deg, widest_gap_deg);
        lowest_deg = fmin(at.elevation_deg, lowest_deg);
        highest_deg = fmax(at.elevation_deg, highest_deg);
    }
    out->covered = (doa_direction){360 - widest_gap_deg, highest_deg - lowest_deg};
}

static void survey_carriers(const array_settings *array, pilot_look *looks, size_t count,
                            measured_calibration *out) {
    qsort(looks, count, sizeof *looks, by_carrier);
    for (size_t l = 0; l < count; l++) {
        out->carriers += l == 0 || looks[l].frequency_hz != looks[l - 1].frequency_hz;
    }
    out->lowest_hz = looks[0].frequency_hz;
    out->highest_hz = looks[count - 1].frequency_hz;
    /* Where each carrier has a direction of its own, coupling would pass for delay. */
    bool separable = out->directions == 1 || count > out->carriers;
    if (!array->wideband && separable &&
        out->highest_hz - out->lowest_hz >= LEAST_CARRIER_SPAN * out->highest_hz) {
        out->reference_hz = (out->lowest_hz + out->highest_hz) / 2;
    }
}

static bool check_reception(const pilot_look *looks, size_t count, size_t size, doa_error *error) {
    for (size_t i = 0; i < size; i++) {
        double share = 0;
        for (size_t l = 0; l < count; l++) {
            share += pow(cabs(looks[l].ratios[i]), 2) * (double)size / (double)count;
        }
        if (!(share > LEAST_SHARE)) {
            return REFUSE(error, "element %zu does not receive the pilot; check its cable", i);
        }
    }
    return true;
}

/* Goes on from the model before it. */
static void fit_model(calibration_fit *fit, int model, int left_out) {
    if (model == 0) {
        calibration_fit_gains(fit, left_out);
    } else {
        calibration_fit_coupling(fit, pow(0.1, model - 1));
    }
}

/* Cross-validates the models, and returns the best. `scores` has room for each one's looks. */
static int choose_model(const array_settings *array, calibration_fit *fit, look_score *scores,
                        measured_calibration *out) {
    int folds = min_int((int)out->directions, MOST_FOLDS);
    bool may_couple = folds > 2 && !array->wideband && fit->size <= MAX_COUPLED_ELEMENTS;
    int models = may_couple ? MODELS : 1;
    for (int fold = 0; fold < folds; fold++) {
        for (int model = 0; model < models; model++) {
            fit_model(fit, model, folds > 1 ? fold : NO_FOLD);
            calibration_check_fit(array, fit, scores + model * fit->count);
        }
    }
    int best = 0;
    for (int model = 0; model < models; model++) {
        look_score summary = calibration_check_summary(scores + model * fit->count, fit->count);
        if (model == 0 || summary.misfit < FREER_MODEL_MISFIT * out->calibrated.misfit) {
            out->calibrated = summary;
            best = model;
        }
    }
    calibration_check_none(array, fit, scores);
    out->uncalibrated = calibration_check_summary(scores, fit->count);
    return best;
}

static bool check_worth(const measured_calibration *found, doa_error *error) {
    look_score with = found->calibrated;
    look_score without = found->uncalibrated;
    if (!(with.misfit < LOST_BEARING_MISFIT)) {
        return REFUSE(error,
                      "no calibration explains these recordings: the best leaves %.0f%% of the "
                      "pilot's power unexplained. Check the directions, the sense of the turn, the "
                      "geometry and the carriers",
                      100 * with.misfit);
    }
    bool worse_bearings = without.misfit < LOST_BEARING_MISFIT &&
                          with.error_deg > without.error_deg + NEGLIGIBLE.error_deg;
    return !(worse_bearings || with.misfit > without.misfit + NEGLIGIBLE.misfit) ||
           REFUSE(
               error,
               "this calibration would be worse than none: on directions that it did not use, "
               "bearings are %.2f degrees off with it and %.2f without, and %.1f%% and %.1f%% of "
               "the power is unexplained. Measure more directions, or use none",
               with.error_deg, without.error_deg, 100 * with.misfit, 100 * without.misfit);
}

/* Moves the matrix's diagonal into the gains. */
static bool write_coupling(calibration_fit *fit, measured_calibration *out, doa_error *error) {
    size_t size = fit->size;
    out->coupling = calloc(size * size, sizeof *out->coupling);
    if (out->coupling == NULL) {
        return error_no_memory(error);
    }
    for (size_t i = 0; i < size; i++) {
        double complex own = fit->coupling[i * size + i];
        fit->gains[i] *= own;
        for (size_t k = 0; k < size; k++) {
            double complex entry = k == i ? 1 : fit->coupling[i * size + k] / own;
            out->coupling[i * size + k][0] = creal(entry);
            out->coupling[i * size + k][1] = cimag(entry);
            /* A matrix can also swap elements, and so would hide a mirrored turn for good. */
            if (!(cabs(entry) <= 1)) {
                return REFUSE(error,
                              "element %zu hears more of what is expected at element %zu than of "
                              "its own. Check the start and the sense of the turn, `clockwise` and "
                              "`channels`",
                              i, k);
            }
        }
    }
    array_settings coupled = {.elements = (uint32_t)size, .coupling = out->coupling};
    return response_invert_coupling(&coupled, NULL, error);
}

static void write_channels(const calibration_fit *fit, measured_calibration *out) {
    double mean_db = 0;
    for (size_t i = 0; i < fit->size; i++) {
        mean_db += 20 * log10(cabs(fit->gains[i])) / (double)fit->size;
    }
    for (size_t i = 0; i < fit->size; i++) {
        out->gain_db[i] = 20 * log10(cabs(fit->gains[i])) - mean_db;
        out->phase_deg[i] = carg(fit->gains[i] * conj(fit->gains[0])) * DEGREES_PER_RADIAN;
        out->delay_s[i] = fit->delays_s[i] - fit->delays_s[0];
    }
}

static bool measure_with(const array_settings *array, calibration_fit *fit, look_score *scores,
                         measured_calibration *out, doa_error *error) {
    int best = choose_model(array, fit, scores, out);
    if (!check_worth(out, error)) {
        return false;
    }
    for (int model = 0; model <= best; model++) {
        fit_model(fit, model, NO_FOLD);
    }
    if (fit->coupled && !write_coupling(fit, out, error)) {
        return false;
    }
    write_channels(fit, out);
    return true;
}

bool calibration_measure(const array_settings *array, pilot_look *looks, size_t count,
                         measured_calibration *out, doa_error *error) {
    *out = (measured_calibration){.directions = assign_folds(looks, count, (int)array->elements)};
    survey_directions(looks, count, out);
    survey_carriers(array, looks, count, out);
    if (!check_reception(looks, count, array->elements, error)) {
        return false;
    }
    calibration_fit *fit = calibration_fit_create(array, looks, count, out->reference_hz);
    look_score *scores = calloc(MODELS * count + 1, sizeof *scores);
    bool measured = fit != NULL && scores != NULL ? measure_with(array, fit, scores, out, error)
                                                  : error_no_memory(error);
    calibration_fit_destroy(fit);
    free(scores);
    return measured;
}
