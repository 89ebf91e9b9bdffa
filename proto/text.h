/* An answer's values as text, the same in JSON and in CSV. Each returns the end of its text. */
#ifndef PROTO_TEXT_H
#define PROTO_TEXT_H

#include "proto/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    ANGLE_DECIMALS = 5,
    LEVEL_DECIMALS = 2,
    HERTZ_DECIMALS = 3,
    SECOND_DECIMALS = 6,
    TURN_UNITS = 36000000
};

static inline char *put(char *out, const char *text) {
    return mempcpy(out, text, strlen(text));
}

static inline char *comma(char *out) {
    *out = ',';
    return out + 1;
}

/* False for NaN, and for a size that can only mean "unknown". */
static inline bool is_known(double value) {
    return fabs(value) < 1e12;
}

/* Counting in units of the last decimal leaves no "-0.00000", and lets angles wrap exactly. */
static inline int64_t to_units(double value, unsigned decimals) {
    return (int64_t)(value * (double)decimal_power(decimals) + copysign(0.5, value));
}

static inline int64_t within_turn(int64_t units) {
    units %= TURN_UNITS;
    return units < 0 ? units + TURN_UNITS : units;
}

static inline char *put_rounded(char *out, double value, unsigned decimals) {
    return decimal_fixed(out, to_units(value, decimals), decimals);
}

static inline char *put_azimuth(char *out, double azimuth_deg) {
    int64_t half = TURN_UNITS / 2;
    return decimal_fixed(out, half - within_turn(half - to_units(azimuth_deg, ANGLE_DECIMALS)),
                         ANGLE_DECIMALS);
}

static inline char *put_bearing(char *out, double bearing_deg) {
    return decimal_fixed(out, within_turn(to_units(bearing_deg, ANGLE_DECIMALS)), ANGLE_DECIMALS);
}

/* A carrier reads back exactly. Only one with a fraction of a hertz needs printf for that. */
static inline char *put_hertz(char *out, double hertz) {
    if (fabs(hertz) < 1e18 && hertz == (double)(int64_t)hertz)
        return decimal_fixed(out, (int64_t)hertz, 0);
    return out + snprintf(out, 32, "%.17g", hertz);
}

/* For a frequency that was measured, and so has no exact value. */
static inline char *put_measured_hertz(char *out, double hertz) {
    return is_known(hertz) ? put_rounded(out, hertz, HERTZ_DECIMALS) : put_hertz(out, round(hertz));
}

#endif
