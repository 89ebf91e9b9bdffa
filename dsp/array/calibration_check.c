#include "dsp/array/calibration_check.h"

#include "dsp/array/shape.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

/* The climb to a peak starts well within the narrowest beam, and doubles its step as it goes. */
static const double FIRST_STEP_DEG = 0.05;
static const double LAST_STEP_DEG = 0.002;
enum { MOST_STEPS = 200 };

static look_score score_look(const array_settings *array, const pilot_look *look,
                             const double complex *heard) {
    doa_direction at = look->direction;
    double best = response_beam_power(array, heard, at, look->frequency_hz);
    double misfit = 1 - best / pow(cblas_dznrm2((int)array->elements, heard, 1), 2);
    double azimuth_free = range_span_deg(array->azimuth) > 0;
    double elevation_free = range_span_deg(array->elevation) > 0;
    double step_deg = FIRST_STEP_DEG;
    for (int step = 0; step < MOST_STEPS && step_deg > LAST_STEP_DEG; step++) {
        doa_direction from = at;
        double before = best;
        for (int way = 0; way < 4; way++) {
            double move_deg = way % 2 == 0 ? step_deg : -step_deg;
            doa_direction next = {from.azimuth_deg + (way < 2 ? azimuth_free * move_deg : 0),
                                  from.elevation_deg + (way < 2 ? 0 : elevation_free * move_deg)};
            double power = response_beam_power(array, heard, next, look->frequency_hz);
            at = power > best ? next : at;
            best = fmax(power, best);
        }
        step_deg *= best > before ? 2 : 0.25;
    }
    return (look_score){isnan(misfit) ? 1 : fmax(misfit, 0), degrees_apart(at, look->direction)};
}

void calibration_check_fit(const array_settings *array, calibration_fit *fit, look_score *scores) {
    int size = (int)fit->size;
    lapack_int pivots[MAX_COUPLED_ELEMENTS];
    if (fit->coupled) {
        memcpy(fit->gram, fit->coupling, sizeof *fit->gram * fit->size * fit->size);
        LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, size, size, fit->gram, size, pivots);
    }
    for (size_t l = 0; l < fit->count; l++) {
        if (fit->left_out != NO_FOLD && fit->looks[l].fold != fit->left_out) {
            continue;
        }
        double complex *undone = fit->predicted;
        for (size_t i = 0; i < fit->size; i++) {
            undone[i] = fit->heard[l * fit->size + i] / calibration_fit_channel(fit, l, i);
        }
        if (fit->coupled) {
            LAPACKE_zgetrs_work(LAPACK_COL_MAJOR, 'T', size, 1, fit->gram, size, pivots, undone,
                                size);
        }
        scores[l] = score_look(array, &fit->looks[l], undone);
    }
}

void calibration_check_none(const array_settings *array, const calibration_fit *fit,
                            look_score *scores) {
    for (size_t l = 0; l < fit->count; l++) {
        scores[l] = score_look(array, &fit->looks[l], fit->heard + l * fit->size);
    }
}

static int by_error(const void *a, const void *b) {
    double first = ((const look_score *)a)->error_deg;
    double second = ((const look_score *)b)->error_deg;
    return (first > second) - (first < second);
}

look_score calibration_check_summary(look_score *scores, size_t count) {
    qsort(scores, count, sizeof *scores, by_error);
    look_score summary = {0, (scores[count / 2].error_deg + scores[(count - 1) / 2].error_deg) / 2};
    for (size_t l = 0; l < count; l++) {
        summary.misfit += scores[l].misfit / (double)count;
    }
    return summary;
}
