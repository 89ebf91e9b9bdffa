/* Interleaved samples with no header, in a file or a pipe. */
#ifndef PROTO_RECORDING_RAW_H
#define PROTO_RECORDING_RAW_H

#include "proto/recording/reader.h"

enum { RAW_CHECKED_BYTES = 4 };

doa_frame raw_frame(const recording_options *options);
/* Refuses a known format, whose header would shift every sample into another channel. */
bool raw_check_start(const uint8_t start[RAW_CHECKED_BYTES], doa_error *error);

#endif
