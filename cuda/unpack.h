/* The kernels that unpack raw frames, and check them once their covariances are made. */
#ifndef CUDA_UNPACK_H
#define CUDA_UNPACK_H

#include "cuda/stages.h"
#include "dsp/covariance/raw.h"

typedef struct {
    double delay_s;
    complex32 correction;
    uint32_t channel;
    int slot;
} element_wiring;

/* The pointers are the device's. */
typedef struct {
    const raw_frame *frames; /* NULL where all are like `first` */
    raw_frame first;
    int64_t frame_stride;
    const element_wiring *wiring; /* NULL where the channels are the elements, as they are */
    bool conjugate;
    double *channel_sums; /* re and im, for each frame and element; NULL unless DC is removed */
    double *health;       /* each element's power, then the clipped share; may be NULL */
    bool *left_to_host;   /* in host memory */
} unpack_job;

#ifdef __cplusplus
extern "C" {
#endif

/* The job's sums start as zeros. */
void launch_unpack(const device_batch *work, const unpack_job *job);
/* Writes the batch's `frames`, and silences those that are left to the host. */
void launch_check(const device_batch *work, const unpack_job *job);

#ifdef __cplusplus
}
#endif

#endif
