/* Brings a raw batch's samples to the device as they are, and has them unpacked there. */
#ifndef CUDA_INGEST_H
#define CUDA_INGEST_H

#include "cuda/layout.h"
#include "cuda/unpack.h"
#include "dsp/array/plan.h"

/* Starts as zeros. */
typedef struct {
    cuda_buffer host, device;
    cudaEvent_t samples_made;
    unpack_job job;
    double *health; /* in host memory */
} cuda_ingest;

/* Whether the samples on the device are the batch's segments already. */
bool ingest_can_borrow(const array_plan *plan, const frame_batch *batch, const raw_batch *raw);
/* Queues all that comes before the covariances, for a batch that has its layout. */
bool ingest_begin(cuda_ingest *self, const batch_layout *layout, const array_plan *plan,
                  const raw_batch *raw, doa_error *error);
/* Queues all that comes right after them. */
bool ingest_check(const cuda_ingest *self, const batch_layout *layout, doa_error *error);
/* Once the batch has run. */
raw_report ingest_report(const cuda_ingest *self, const batch_layout *layout);
void ingest_close(cuda_ingest *self);

#endif
