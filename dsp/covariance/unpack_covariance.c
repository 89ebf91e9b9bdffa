#include "dsp/covariance/samples.h"
#include "dsp/covariance/unpacking.h"

void read_covariance(unpacking *job) {
    size_t stride = row_stride(job);
    bool picks = job->plan->settings->channels != NULL;
    for (int i = 0; i < job->elements; i++) {
        complex32 *row = job->segments + (size_t)i * job->elements;
        for (int k = 0; k < (picks ? job->elements : 1); k++) {
            samples_read(job->frame, row_start(job, i) + channel_of(job, k) * stride, stride,
                         picks ? 1 : job->elements, job->scale, row + k);
        }
        job->out->powers[i] = (double)row[i].re * complex_power(correction_of(job, i));
    }
    job->out->clipped_share = 0;
    job->out->unit = 1 / job->scale;
}

/* A sender that fills one triangle, or sends samples as a matrix, would get plausible nonsense. */
bool finish_covariance(const unpacking *job, doa_error *error) {
    int size = job->elements;
    complex32 *matrix = job->segments;
    float slack = sample_is_integer(job->frame->type) ? 2 * square((float)job->scale) : 0;
    float sign = job->plan->settings->conjugate ? -0.5F : 0.5F;
    bool valid = true;
    /* From right to left, so that a diagonal entry changes after its last use. */
    for (int i = 0; i < size; i++) {
        for (int k = size - 1; k >= i; k--) {
            complex32 upper = matrix[(size_t)i * size + k];
            complex32 lower = matrix[(size_t)k * size + i];
            float own = matrix[(size_t)i * size + i].re;
            float bound = own * matrix[(size_t)k * size + k].re;
            complex32 mean = complex_of((upper.re + lower.re) / 2, (upper.im - lower.im) * sign);
            float skew = complex_power(complex_of(upper.re - lower.re, upper.im + lower.im));
            valid &= (own >= 0) & (skew <= 1e-3F * bound + 2 * slack) &
                     (complex_power(mean) <= 1.5F * bound + 4 * slack) & (bound < INFINITY);
            if (job->corrections != NULL) {
                mean = corrected_entry(mean, job->corrections[i], job->corrections[k]);
            }
            matrix[(size_t)k * size + i] = complex_conjugate(mean);
            matrix[(size_t)i * size + k] = mean;
        }
    }
    return valid || error_set(error, ERROR_BAD_SAMPLES,
                              "the matrix is no covariance: it must be finite and Hermitian, with "
                              "both triangles filled and the channels' powers on its diagonal");
}
