/* What a calibrated array receives of a plane wave, in float64, for calibration and simulation:
 *
 *     x = G(f) C a(u, f)
 *
 * a is the ideal steering vector, C the coupling between the elements, and G is diagonal, with each
 * channel's gain, phase and delay. The estimator's own steering vectors are in manifold.h. */
#ifndef DSP_ARRAY_RESPONSE_H
#define DSP_ARRAY_RESPONSE_H

#include "core/result.h"
#include "dsp/array/settings.h"
#include "dsp/portable.h"

#include <complex.h>

double degrees_apart(doa_direction a, doa_direction b);

/* How much sooner a wave from the source reaches this element than the first one. */
double response_lead_s(const array_settings *array, uint32_t element, doa_direction source);
/* Writes a, whose first entry is 1. */
void response_ideal(const array_settings *array, doa_direction source, double frequency_hz,
                    double complex *ideal);
/* |a^H x|^2 / |a|^2 */
double response_beam_power(const array_settings *array, const double complex *heard,
                           doa_direction toward, double frequency_hz);
/* One entry of G. */
double complex response_of_channel(const array_settings *array, uint32_t element,
                                   double frequency_hz);
/* One entry of G C a. */
double complex response_of_element(const array_settings *array, uint32_t element,
                                   const double complex *ideal, double frequency_hz);

/* Writes the inverse of C, row by row and scaled to a largest entry of 1, unless `inverse` is NULL.
 * Fails where C is nearly singular. */
bool response_invert_coupling(const array_settings *array, complex32 *inverse, doa_error *error);

#endif
