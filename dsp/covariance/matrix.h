/* From a frame's covariance to the matrix that is solved. Matrices are whole
 * and row by row, with R[i][k] = sum of x_i conj(x_k). */
#ifndef DSP_COVARIANCE_MATRIX_H
#define DSP_COVARIANCE_MATRIX_H

#include "dsp/batch.h"

/* Updates one entry of the running covariance, and returns it. */
PORTABLE complex32 matrix_average(const staged_frame *frame, complex32 entry, double running[2]) {
    bool fresh = frame->keep == 0; /* then `running` may hold anything */
    running[0] = (fresh ? 0 : frame->keep * running[0]) + (double)frame->add * entry.re;
    running[1] = (fresh ? 0 : frame->keep * running[1]) + (double)frame->add * entry.im;
    return complex_of((float)running[0], (float)running[1]);
}

/* Adds `sign` times the entry's values in one column of subarray shifts. */
PORTABLE void add_shifts(const array_model *model, const complex32 *entry, int column, double sign,
                         double sum[2]) {
    for (int row = 0; row < model->row_shifts; row++) {
        complex32 value = entry[((size_t)row * model->columns + column) * (model->elements + 1)];
        sum[0] += sign * value.re;
        sum[1] += sign * value.im;
    }
}

/* Smooths up to `count` entries along a diagonal from (i, k), and writes their mirror images too.
 * Neighbours on a diagonal share all their shifts but the first and the last. */
PORTABLE void matrix_smooth_run(const array_model *model, const complex32 *covariance, int i, int k,
                                int count, complex32 *smoothed) {
    float share = 1 / (float)(model->row_shifts * model->column_shifts);
    double sum[2] = {0, 0};
    const int *places = model->subarray;
    for (int step = 0; step < count && k < model->subarray_size; step++, i++, k++) {
        const complex32 *entry = covariance + (size_t)places[i] * model->elements + places[k];
        int first = 0;
        if (step > 0 && places[i] == places[i - 1] + 1 && places[k] == places[k - 1] + 1) {
            add_shifts(model, entry - (model->elements + 1), 0, -1, sum);
            first = model->column_shifts - 1;
        } else {
            sum[0] = sum[1] = 0;
        }
        for (int column = first; column < model->column_shifts; column++) {
            add_shifts(model, entry, column, 1, sum);
        }
        complex32 mean = complex_scaled(complex_of((float)sum[0], (float)sum[1]), share);
        smoothed[k * model->subarray_size + i] = complex_conjugate(mean);
        smoothed[i * model->subarray_size + k] = mean;
    }
}

/* Forward-backward averaging of an entry and its opposite. Of the two, the first does the work. */
PORTABLE void matrix_average_backward(const array_model *model, complex32 *matrix, int i, int k) {
    complex32 *forward = matrix + i * model->subarray_size + k;
    complex32 *backward = matrix + model->opposite[i] * model->subarray_size + model->opposite[k];
    if (forward <= backward) {
        complex32 mean =
            complex_of((forward->re + backward->re) / 2, (forward->im - backward->im) / 2);
        *backward = complex_conjugate(mean);
        *forward = mean;
    }
}

/* A channel this far under half of the channels is dead. */
#define DEAD_POWER_RATIO 100.0F

/* Whether a channel is 50 dB under the strongest, or half the channels are `ratio` times stronger.
 * The powers lie `stride` floats apart. */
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
    return !(1e5F * powers[channel * stride] > strongest) || 2 * stronger >= count;
}

#endif
