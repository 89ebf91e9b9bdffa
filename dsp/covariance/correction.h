/* The arithmetic that undoes a channel's errors, value by value, for the host and the device. */
#ifndef DSP_COVARIANCE_CORRECTION_H
#define DSP_COVARIANCE_CORRECTION_H

#include "dsp/portable.h"

/* What changes the corrections from frame to frame. Both are 0 where they do not apply. */
typedef struct {
    double retune_hz;      /* the carrier, from that of the calibration */
    double doppler_cycles; /* from one transmitter's turn to the next, after `conjugate` */
} frame_phases;

/* An element's factor for one frame. `fixed` undoes its gain and phase at the calibration's
 * carrier, and `slot` counts the transmitters that fire before its own. */
PORTABLE complex32 correction_for_frame(complex32 fixed, double delay_s, int slot,
                                        frame_phases frame) {
    double turns = frame.doppler_cycles * slot - frame.retune_hz * delay_s;
    float angle = TWO_PI * (float)(turns - rint(turns));
    return complex_add_dot(complex_of(0, 0), complex_of(cosf(angle), sinf(angle)), fixed);
}

/* `sign` is -1 for `conjugate`, and 1 otherwise. */
PORTABLE complex32 corrected_sample(complex32 sample, complex32 mean, float sign,
                                    complex32 correction) {
    return complex_add_dot(complex_of(0, 0), complex_conjugate(correction),
                           complex_of(sample.re - mean.re, (sample.im - mean.im) * sign));
}

/* An entry of a covariance, with the corrections of its row and its column. */
PORTABLE complex32 corrected_entry(complex32 entry, complex32 of_row, complex32 of_column) {
    complex32 zero = complex_of(0, 0);
    return complex_add_dot(zero, complex_add_dot(zero, of_row, of_column), entry);
}

#endif
