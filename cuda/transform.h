/* A wideband frame's windows through cuFFT. */
#ifndef CUDA_TRANSFORM_H
#define CUDA_TRANSFORM_H

#include "core/error.h"
#include "cuda/stages.h"

#include <cufft.h>

/* One for each array; starts as zeros. */
typedef struct {
    int fft_size;
    bool planned;
    cufftHandle plan;
} cuda_transform;

/* The rows are transformed as one stream of windows that overlap by half, in pieces of one size, so
 * that one plan serves frames of any length. This counts the windows, those past the end too. */
size_t transform_windows(const band_layout *band, int elements);

/* From the band's samples to `ffts`. */
bool cuda_transform_execute(cuda_transform *self, const device_batch *work, doa_error *error);
void cuda_transform_close(cuda_transform *self);

#endif
