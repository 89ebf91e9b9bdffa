/* The header of a NumPy .npy file, in versions 1 to 3. */
#ifndef PROTO_RECORDING_NPY_HEADER_H
#define PROTO_RECORDING_NPY_HEADER_H

#include "proto/recording/sample_file.h"

typedef struct {
    stored_format format;
    bool fortran_order;
    uint64_t frames, rows, columns; /* a 2-D array is one frame */
    uint64_t data_offset;
} npy_header;

/* Also checks that the file holds all that the header announces. */
bool npy_read_header(const sample_file *file, npy_header *out, doa_error *error);

#endif
