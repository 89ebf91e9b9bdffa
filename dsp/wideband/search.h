/* Finds a wideband frame's sources. It runs on the host, and has a back end answer for the bins. */
#ifndef DSP_WIDEBAND_SEARCH_H
#define DSP_WIDEBAND_SEARCH_H

#include "core/buffer.h"
#include "core/error.h"
#include "dsp/wideband/request.h"

/* A back end's bins, whose subspaces are solved and settled. */
typedef struct {
    void *context;
    /* `members` and the answers begin at the request's first bin. The answers last until the next
     * call. Returns NULL on failure. */
    const float *(*ask)(void *context, const bin_request *request, const bin_members *members,
                        doa_error *error);
    /* The batch's values in host memory; NULL on failure. */
    const complex32 *(*values)(void *context, doa_error *error);
} band_bins;

/* Starts as zeros. */
typedef struct {
    work_buffer members, sums, onsets, scratch;
} band_memory;

/* The batch's frames are in host memory. Writes the first answer's findings. */
bool band_search(const frame_batch *batch, const band_bins *bins, band_memory *memory,
                 batch_findings out, doa_error *error);
void band_memory_release(band_memory *self);

#endif
