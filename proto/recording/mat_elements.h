/* The outer frame of a MATLAB file of level 5 (`save -v6` and `-v7`): a header, and then a tagged
 * element for each variable. libmatio does not notice a file that is cut short, and inflates a
 * variable from its start for each piece that is read, so these two jobs are done here. */
#ifndef PROTO_RECORDING_MAT_ELEMENTS_H
#define PROTO_RECORDING_MAT_ELEMENTS_H

#include "proto/recording/sample_file.h"

bool mat_check_length(const sample_file *file, doa_error *error);
/* The same for level 4 (`save -v4`), where each variable has a header and there is no other. */
bool mat4_check_length(const sample_file *file, doa_error *error);
/* Appends to an empty file what makes it a plain MATLAB file of this compressed variable alone. */
bool mat_inflate(const sample_file *file, size_t place, sample_file *plain, doa_error *error);

#endif
