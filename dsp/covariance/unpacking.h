/* One frame on its way through unpack_frame(), for the files that share that work. */
#ifndef DSP_COVARIANCE_UNPACKING_H
#define DSP_COVARIANCE_UNPACKING_H

#include "dsp/covariance/correction.h"
#include "dsp/covariance/unpack.h"

typedef struct {
    const array_plan *plan;
    const doa_frame *frame;
    int elements, segment_length;
    complex32 *segments;
    unpacked_frame *out;
    const complex32 *corrections; /* for this frame; NULL for none */
    double scale;
    int parts;
    _Atomic size_t clipped; /* real and imaginary parts */
} unpacking;

/* Each writes the segments at the job's scale, with the powers and the unit. */
void read_snapshots(unpacking *job);
void read_covariance(unpacking *job);
/* Once the scale is right: checks the matrix, and applies the options. */
bool finish_covariance(const unpacking *job, doa_error *error);
/* The last step, for an array with coupling. The powers stay those of the channels. */
bool undo_coupling(const unpacking *job, doa_error *error);

static inline size_t channel_of(const unpacking *job, int element) {
    const uint32_t *channels = job->plan->settings->channels;
    return channels != NULL ? channels[element] : (size_t)element;
}

/* Where an element's row starts in the frame, and how far apart its values are. */
static inline size_t row_start(const unpacking *job, int element) {
    return channel_of(job, element) * (job->frame->interleaved ? 1 : frame_row_length(job->frame));
}

static inline size_t row_stride(const unpacking *job) {
    return job->frame->interleaved ? job->frame->channels : 1;
}

static inline complex32 correction_of(const unpacking *job, int element) {
    return job->corrections != NULL ? job->corrections[element] : complex_of(1, 0);
}

#endif
