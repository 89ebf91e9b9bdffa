/* Several recordings of one moment, as one that has all their channels. */
#ifndef PROTO_RECORDING_SIDE_BY_SIDE_H
#define PROTO_RECORDING_SIDE_BY_SIDE_H

#include "proto/recording/reader.h"

reader *side_by_side_create(size_t most_parts, doa_error *error);
/* Owns the part from now on. Its channels follow those that were added before. */
void side_by_side_add(reader *base, reader *source, const char *path);

#endif
