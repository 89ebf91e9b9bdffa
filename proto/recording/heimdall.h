/* The frames of the KrakenSDR's Heimdall firmware, which are the same in a file and on TCP. */
#ifndef PROTO_RECORDING_HEIMDALL_H
#define PROTO_RECORDING_HEIMDALL_H

#include "proto/recording/reader.h"

enum { HEIMDALL_HEADER_BYTES = 1024, HEIMDALL_MAX_CHANNELS = 32 };

typedef struct {
    stretch samples;
    size_t payload_bytes;
    uint32_t gains_tenth_db[HEIMDALL_MAX_CHANNELS];
    bool has_bearing; /* false while the receiver calibrates or is out of step */
} heimdall_header;

bool heimdall_parse_header(const uint8_t bytes[HEIMDALL_HEADER_BYTES], heimdall_header *out,
                           doa_error *error);

#endif
