/* A wideband frame's time samples into its bins, on KissFFT. */
#ifndef DSP_CPU_TRANSFORM_H
#define DSP_CPU_TRANSFORM_H

#include "core/buffer.h"
#include "dsp/covariance/bins.h"

/* Starts as zeros, and its owner frees `memory`. */
typedef struct {
    int fft_size;
    bool is_real;
    work_buffer memory;
} band_transform;

bool transform_prepare(band_transform *self, const band_layout *band);
/* Writes the batch's values, and the moments for each bin. */
void transform_execute(const band_transform *self, const frame_batch *batch,
                       const array_model *model, bin_moments *moments);

#endif
