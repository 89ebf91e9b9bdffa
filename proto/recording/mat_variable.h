/* Which variable of a MATLAB file holds the samples. */
#ifndef PROTO_RECORDING_MAT_VARIABLE_H
#define PROTO_RECORDING_MAT_VARIABLE_H

#include "proto/recording/matrix.h"
#include "proto/recording/stored.h"

#include <matio.h>

/* The one that the options name, or else the only one that fits the array. It is a numeric array
 * of 2 or 3 axes, with its data not yet read. `place` counts the file's variables from 0. */
matvar_t *mat_choose_variable(mat_t *file, const recording_options *options, size_t *place,
                              doa_error *error);
/* Of its real part, as libmatio hands it over. */
stored_format mat_number_format(const matvar_t *variable);
matrix_shape mat_shape(const matvar_t *variable);

#endif
