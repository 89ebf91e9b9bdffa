/* A batch's ways to the device and back. */
#ifndef CUDA_TRANSFER_H
#define CUDA_TRANSFER_H

#include "cuda/layout.h"
#include "dsp/backend.h"

bool transfer_copy(const batch_layout *layout, void *to, const void *from, size_t bytes,
                   doa_error *error);

/* Sends the samples that are written so far, if they are enough to be worth a copy. */
bool transfer_some(batch_layout *layout, const frame_batch *batch, doa_error *error);
/* Sends all of the batch that is not there yet. If the caller gives `left`, a small batch may be
 * left to the covariance kernel to fetch, and `left` is then set to where it lies. */
bool transfer_rest(batch_layout *layout, const frame_batch *batch, const void **left,
                   doa_error *error);

/* Returns the batch as the last stages are to see it, and readies the host for their findings. */
device_batch transfer_expect(const batch_layout *layout);
/* The first queues their way to host memory, and the second waits until they are there. */
bool transfer_findings(const batch_layout *layout, doa_error *error);
bool transfer_await(const batch_layout *layout, doa_error *error);

/* Copies the stages' outputs for the batch's last answer into `memory`. */
bool transfer_view(const batch_layout *layout, const frame_batch *batch, work_buffer *memory,
                   backend_view *view, doa_error *error);

#endif
