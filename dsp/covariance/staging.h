/* Puts frames into a batch. */
#ifndef DSP_COVARIANCE_STAGING_H
#define DSP_COVARIANCE_STAGING_H

#include "dsp/covariance/average.h"
#include "dsp/covariance/raw.h"

/* What follows from a frame's header. */
typedef struct {
    double frequency_hz; /* the carrier that applies; NaN for real samples */
    int64_t time_ns;     /* by which an average finds gaps */
    search_grid grid;
    band_layout band; /* its `fft_size` is 0 unless the array is wideband */
} admission;

/* Checks a frame's header against the array. */
bool staging_admit(const array_plan *plan, const doa_frame *frame, admission *out,
                   doa_error *error);

/* Sizes a batch for this frame alone, as a wideband frame always is. */
void staging_shape_alone(frame_batch *batch, const array_plan *plan, const doa_frame *frame,
                         const admission *admitted);

/* Unpacks an admitted frame behind those in the batch, which has room for it, and adds it to the
 * average, if any. A frame that fails leaves no trace. */
bool staging_add(frame_batch *batch, const array_plan *plan, running_average *average,
                 const doa_frame *frame, const admission *admitted, unpacked_frame *unpacked,
                 doa_error *error);

/* About what the stages make of one narrowband frame. */
static inline size_t staging_working_bytes(const array_model *model, int cells) {
    return sizeof(complex32) * (3 * (size_t)model->elements * model->elements + cells);
}

/* Whether a GPU can unpack the frame. Averaging and a coupling need its values on the host. */
bool staging_suits_device(const array_plan *plan, const doa_frame *frame);
/* An admitted frame that does, for its place in a batch. */
raw_frame staging_describe(const frame_batch *batch, int first_segment, const array_plan *plan,
                           const doa_frame *frame, const admission *admitted);

#endif
