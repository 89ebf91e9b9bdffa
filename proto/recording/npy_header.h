/* The header of a NumPy .npy file, in versions 1 to 3. */
#ifndef PROTO_RECORDING_NPY_HEADER_H
#define PROTO_RECORDING_NPY_HEADER_H

#include "proto/recording/matrix.h"
#include "proto/recording/sample_file.h"

typedef struct {
    stored_format format;
    matrix_shape shape;
    uint64_t data_offset;
} npy_header;

/* Also checks that the file holds all that the header announces. An array with one axis is one
 * row, if it `may_be_vector`. */
bool npy_read_header(const sample_file *file, bool may_be_vector, npy_header *out,
                     doa_error *error);

#endif
