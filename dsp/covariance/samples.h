/* Reads runs of samples of any type as floats. */
#ifndef DSP_COVARIANCE_SAMPLES_H
#define DSP_COVARIANCE_SAMPLES_H

#include "core/frame.h"
#include "dsp/portable.h"

/* Converts `count` of the frame's values, `stride` apart from `first`, times `scale`.
 * Returns how many of their parts are integers at full scale. */
uint32_t samples_read(const doa_frame *frame, size_t first, size_t stride, int count, double scale,
                      complex32 *out);
/* The largest part among such values, of a floating-point type; infinite if one is not finite. */
double samples_peak(const doa_frame *frame, size_t first, size_t stride, size_t count);

#endif
