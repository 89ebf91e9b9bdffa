/* From a frame's covariance to the matrix that is solved, an entry at a time. Matrices are whole
 * and row by row, with R[i][k] = sum of x_i conj(x_k). */
#ifndef DSP_MUSIC_MATRIX_H
#define DSP_MUSIC_MATRIX_H

#include "dsp/batch.h"

/* Updates one entry of the running covariance, and returns it. */
PORTABLE complex32 matrix_average(const staged_frame *frame, complex32 entry, double running[2]) {
    bool fresh = frame->keep == 0; /* then `running` may hold anything */
    running[0] = (fresh ? 0 : frame->keep * running[0]) + (double)frame->add * entry.re;
    running[1] = (fresh ? 0 : frame->keep * running[1]) + (double)frame->add * entry.im;
    return complex_of((float)running[0], (float)running[1]);
}

PORTABLE complex32 matrix_smoothed(const array_model *model, const complex32 *covariance, int i,
                                   int k) {
    const complex32 *first =
        covariance + (size_t)model->subarray[i] * model->elements + model->subarray[k];
    double re = 0;
    double im = 0;
    for (int row = 0; row < model->row_shifts; row++) {
        for (int column = 0; column < model->column_shifts; column++) {
            size_t shift = (size_t)row * model->columns + column;
            complex32 entry = first[shift * (model->elements + 1)];
            re += entry.re;
            im += entry.im;
        }
    }
    return complex_scaled(complex_of((float)re, (float)im),
                          1 / (float)(model->row_shifts * model->column_shifts));
}

/* One entry after spatial smoothing and forward-backward averaging. */
PORTABLE complex32 matrix_combined(const array_model *model, const complex32 *covariance, int i,
                                   int k) {
    complex32 forward = matrix_smoothed(model, covariance, i, k);
    if (!model->forward_backward) {
        return forward;
    }
    complex32 backward = matrix_smoothed(model, covariance, model->opposite[i], model->opposite[k]);
    return complex_of((forward.re + backward.re) / 2, (forward.im - backward.im) / 2);
}

/* A channel this far under half of the channels is dead. */
#define DEAD_POWER_RATIO 100.0F

/* Whether a channel is silent, or half the channels are `ratio` times stronger. The powers lie
 * `stride` floats apart. */
PORTABLE bool channel_is_weak(const float *powers, size_t stride, int count, float strongest,
                              int channel, float ratio) {
    float limit = ratio * powers[channel * stride];
    if (limit > strongest) {
        return false;
    }
    int stronger = 0;
    ROLLED
    for (int i = 0; i < count; i++) {
        stronger += powers[i * stride] >= limit;
    }
    return !(limit > 0) || 2 * stronger >= count;
}

#endif
