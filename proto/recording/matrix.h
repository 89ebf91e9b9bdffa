/* A stack of matrices, as NumPy and MATLAB store it. Each matrix is a stretch. */
#ifndef PROTO_RECORDING_MATRIX_H
#define PROTO_RECORDING_MATRIX_H

#include "proto/recording/reader.h"

typedef struct {
    uint64_t frames, rows, columns; /* a 2-D array is one frame */
    bool fortran_order;
    sample_type type; /* in which the values are read */
} matrix_shape;

/* Whether an axis of this size could be the channels. */
bool matrix_axis_fits(uint64_t size, const recording_options *options);
/* Rows are channels, unless only the columns fit. It owns the values, even when it fails. */
reader *matrix_open(matrix_shape shape, value_source values, void (*close_values)(void *context),
                    const recording_options *options, doa_error *error);

#endif
