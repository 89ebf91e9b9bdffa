/* Where a batch lies, in pinned host memory and on the device. */
#ifndef CUDA_LAYOUT_H
#define CUDA_LAYOUT_H

#include "cuda/memory.h"
#include "cuda/stages.h"

/* Both buffers begin with the frames and their samples, at the same offsets. */
typedef struct {
    cuda_buffer host, device;
    device_batch work;
    batch_findings findings; /* in host memory */
    size_t findings_bytes;   /* of the summaries and sources, which lie together */
    int *listed;             /* in host memory: frames for the library */
    int listed_count;
    bool last_by_library;
    size_t sent_bytes; /* of the samples */
    bool resident;     /* all of the batch is on the device */
    /* These two are set before the layout is made. */
    bool raw;             /* the device unpacks the batch, so the host needs no segments */
    const void *borrowed; /* the caller's segments on the device, or NULL */
} batch_layout;

/* Points the batch to host memory and `work` to the device's. The model's pointers are the
 * device's. */
bool layout_batch(batch_layout *self, frame_batch *batch, const array_model *model,
                  size_t shared_bytes, cudaStream_t stream, doa_error *error);

/* Gives each model a copy whose tables are on the device. */
bool layout_models(cuda_buffer *tables, array_model *copies, const array_model *const *models,
                   size_t count, cudaStream_t stream, doa_error *error);

#endif
