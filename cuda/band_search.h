/* Runs the host's search over a band whose bins are on the device. */
#ifndef CUDA_BAND_SEARCH_H
#define CUDA_BAND_SEARCH_H

#include "cuda/layout.h"
#include "dsp/wideband/search.h"

/* Starts as zeros. */
typedef struct {
    const batch_layout *layout;
    band_memory memory;
    cuda_buffer members, answers, downloaded;
} cuda_band;

/* The layout's bins are solved and settled. Writes its findings in host memory. */
bool cuda_band_search(cuda_band *self, const batch_layout *layout, const frame_batch *batch,
                      doa_error *error);
void cuda_band_close(cuda_band *self);

#endif
