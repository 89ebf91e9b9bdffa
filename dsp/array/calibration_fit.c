#include "dsp/array/calibration_fit.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

/* A fit ends when a round takes less than this share off the misfit. */
static const double LEAST_PROGRESS = 1e-3;
enum { MOST_ROUNDS = 300 };
/* Delays are tried in steps of a 16th of a turn over the carriers' span, up to so many turns. */
enum { DELAY_STEPS_PER_TURN = 16, MOST_DELAY_TURNS = 128 };
/* Evenly spaced carriers fit many delays alike. A longer one has to fit this much better. */
static const double LONGER_DELAY_MARGIN = 1.02;

static const double complex ONE = 1;
static const double complex ZERO = 0;

static double power_of(double complex value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static double offset_hz(const calibration_fit *self, size_t look) {
    return self->looks[look].frequency_hz - self->reference_hz;
}

static bool is_used(const calibration_fit *self, size_t look) {
    return self->looks[look].fold != self->left_out;
}

double complex calibration_fit_channel(const calibration_fit *self, size_t look, size_t element) {
    double turns = offset_hz(self, look) * self->delays_s[element];
    return self->gains[element] * (self->reference_hz > 0 ? cexp(-2 * M_PI * I * turns) : 1);
}

/* How well a delay behind the first element's explains an element's phases. */
static double delay_score(const calibration_fit *self, size_t element, double delay_s) {
    double complex sum = 0;
    double complex turn = 1;
    for (size_t l = 0; l < self->count; l++) {
        const pilot_look *look = &self->looks[l];
        if (l == 0 || look->frequency_hz != look[-1].frequency_hz) {
            turn = cexp(2 * M_PI * I * offset_hz(self, l) * delay_s);
        }
        sum += look->ratios[element] * conj(look->ratios[0]) * turn;
    }
    return cabs(sum);
}

/* Finds the whole turns, which least squares cannot. The two nearest carriers bound the delay. */
static void search_delays(calibration_fit *self) {
    double span_hz = offset_hz(self, self->count - 1) - offset_hz(self, 0);
    double nearest_hz = span_hz;
    for (size_t l = 1; l < self->count; l++) {
        double gap_hz = offset_hz(self, l) - offset_hz(self, l - 1);
        nearest_hz = gap_hz > 0 ? fmin(gap_hz, nearest_hz) : nearest_hz;
    }
    int steps = (int)(DELAY_STEPS_PER_TURN * fmin(span_hz / nearest_hz / 2, MOST_DELAY_TURNS));
    for (size_t i = 1; i < self->size; i++) {
        double best = 0;
        for (int k = 0; k <= 2 * steps; k++) {
            int step = k % 2 == 0 ? -k / 2 : (k + 1) / 2;
            double delay_s = step / (DELAY_STEPS_PER_TURN * span_hz);
            double score = delay_score(self, i, delay_s);
            if (score > best * LONGER_DELAY_MARGIN) {
                best = score;
                self->first_delays_s[i] = delay_s;
            }
        }
    }
}

static size_t carve_fit(calibration_fit *self, void *area) {
    size_t used = 0;
    size_t row_bytes = sizeof(double complex) * self->size;
    self->gains = carve(area, &used, row_bytes);
    self->delays_s = carve(area, &used, sizeof(double) * self->size);
    self->first_delays_s = carve(area, &used, sizeof(double) * self->size);
    self->coupling = carve(area, &used, row_bytes * self->size);
    self->gram = carve(area, &used, row_bytes * self->size);
    self->cross = carve(area, &used, row_bytes * self->size);
    self->ideal = carve(area, &used, row_bytes * self->count);
    self->heard = carve(area, &used, row_bytes * self->count);
    self->scaled = carve(area, &used, row_bytes * self->count);
    self->predicted = carve(area, &used, row_bytes * self->count);
    return used;
}

calibration_fit *calibration_fit_create(const array_settings *array, const pilot_look *looks,
                                        size_t count, double reference_hz) {
    calibration_fit shape = {looks, count, array->elements, .reference_hz = reference_hz};
    calibration_fit *self = calloc(1, sizeof *self + carve_fit(&shape, NULL));
    if (self == NULL) {
        return NULL;
    }
    *self = shape;
    carve_fit(self, self + 1);
    for (size_t l = 0; l < count; l++) {
        double complex *ideal = self->ideal + l * self->size;
        response_ideal(array, looks[l].direction, looks[l].frequency_hz, ideal);
        for (size_t i = 0; i < self->size; i++) {
            self->heard[l * self->size + i] = looks[l].ratios[i] * ideal[i];
        }
    }
    if (reference_hz > 0) {
        search_delays(self);
    }
    return self;
}

/* Fits each look's amplitude, and returns the misfit. */
static double predict(calibration_fit *self) {
    size_t size = self->size;
    if (self->coupled) {
        cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)self->count, (int)size, (int)size,
                    &ONE, self->ideal, (int)size, self->coupling, (int)size, &ZERO, self->predicted,
                    (int)size);
    } else {
        memcpy(self->predicted, self->ideal, sizeof *self->ideal * self->count * size);
    }
    double misfit = 0;
    for (size_t l = 0; l < self->count; l++) {
        double complex *predicted = self->predicted + l * size;
        double complex along = 0;
        double length2 = 0;
        for (size_t i = 0; i < size; i++) {
            predicted[i] *= calibration_fit_channel(self, l, i);
            along += conj(predicted[i]) * self->heard[l * size + i];
            length2 += power_of(predicted[i]);
        }
        double complex amplitude = is_used(self, l) ? along / length2 : 0;
        misfit += is_used(self, l) ? 1 - power_of(along) / length2 : 0;
        for (size_t i = 0; i < size; i++) {
            predicted[i] *= amplitude;
            self->scaled[l * size + i] = amplitude * self->ideal[l * size + i];
        }
    }
    return misfit;
}

/* One Gauss-Newton step for each channel's delay, beside a free phase. */
static void refine_delays(calibration_fit *self) {
    for (size_t i = 0; i < self->size; i++) {
        double weights = 0;
        double first = 0;
        double second = 0;
        double phases = 0;
        double slopes = 0;
        for (size_t l = 0; l < self->count; l++) {
            double complex predicted = self->predicted[l * self->size + i];
            double phase = cimag(self->heard[l * self->size + i] * conj(predicted));
            double offset = offset_hz(self, l);
            weights += power_of(predicted);
            first += power_of(predicted) * offset;
            second += power_of(predicted) * offset * offset;
            phases += phase;
            slopes += phase * offset;
        }
        double spread = second - first * first / weights;
        if (spread > 1e-9 * second) {
            self->delays_s[i] -= (slopes - phases * first / weights) / (2 * M_PI * spread);
        }
    }
}

static void refine_gains(calibration_fit *self) {
    for (size_t i = 0; i < self->size; i++) {
        double complex along = 0;
        double length2 = 0;
        for (size_t at = i; at < self->count * self->size; at += self->size) {
            along += conj(self->predicted[at]) * self->heard[at];
            length2 += power_of(self->predicted[at]);
        }
        self->gains[i] *= power_of(along) > 0 ? along / length2 : 1;
    }
}

/* With the rows z = s a and y = x / G, solves (Z^H Z + ridge I) C^T = Z^H Y + ridge I. */
static void refine_coupling(calibration_fit *self, double ridge) {
    int size = (int)self->size;
    int count = (int)self->count;
    for (size_t at = 0; at < self->count * self->size; at++) {
        double complex channel = calibration_fit_channel(self, at / size, at % size);
        self->predicted[at] = self->heard[at] * conj(channel) / power_of(channel);
        self->scaled[at] = conj(self->scaled[at]);
    }
    /* Column by column, LAPACK sees each of these as its transpose. */
    cblas_zherk(CblasColMajor, CblasUpper, CblasNoTrans, size, count, 1, self->scaled, size, 0,
                self->gram, size);
    cblas_zgemm(CblasColMajor, CblasNoTrans, CblasTrans, size, size, count, &ONE, self->scaled,
                size, self->predicted, size, &ZERO, self->cross, size);
    double weight = ridge * creal(self->gram[0]);
    for (size_t i = 0; i < self->size; i++) {
        self->gram[i * (self->size + 1)] += weight;
        self->cross[i * (self->size + 1)] += weight;
    }
    if (LAPACKE_zposv_work(LAPACK_COL_MAJOR, 'U', size, size, self->gram, size, self->cross,
                           size) == 0) {
        memcpy(self->coupling, self->cross, sizeof *self->cross * self->size * self->size);
        self->coupled = true;
    }
}

/* Fits the coupling, or the gains where there is no ridge. */
static void alternate(calibration_fit *self, double ridge) {
    double misfit = predict(self);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (ridge > 0) {
            refine_coupling(self, ridge);
        } else {
            refine_gains(self);
        }
        if (self->reference_hz > 0) {
            predict(self);
            refine_delays(self);
        }
        double before = misfit;
        misfit = predict(self);
        if (!(misfit < before * (1 - LEAST_PROGRESS))) {
            return;
        }
    }
}

void calibration_fit_gains(calibration_fit *self, int left_out) {
    self->left_out = left_out;
    self->coupled = false;
    memcpy(self->delays_s, self->first_delays_s, sizeof *self->delays_s * self->size);
    size_t first = 0;
    while (!is_used(self, first)) {
        first++;
    }
    for (size_t i = 0; i < self->size; i++) {
        self->gains[i] = 1;
        self->gains[i] =
            cexp(I * carg(self->looks[first].ratios[i])) / calibration_fit_channel(self, first, i);
    }
    alternate(self, 0);
}

void calibration_fit_coupling(calibration_fit *self, double ridge) {
    alternate(self, ridge);
}

void calibration_fit_destroy(calibration_fit *self) {
    free(self);
}
