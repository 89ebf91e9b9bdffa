/* A result in the binary encoding that proto/doad_wire.h lays out. Errors are always JSON. */
#ifndef PROTO_BINARY_H
#define PROTO_BINARY_H

#include "core/stored_answer.h"
#include "proto/doad_wire.h"

enum {
    ANSWER_BINARY_MAX_BYTES = sizeof(doad_result_header) + sizeof(doad_result_tail) +
                              MAX_SOURCES * (sizeof(doad_source) + sizeof(doad_source_tail)) +
                              MAX_TRACKS * sizeof(doad_track) +
                              (MAX_ALIASES + MAX_TRACK_ALIASES) * sizeof(doad_long_alias)
};

/* Returns its length. Results go back to back, so `out` needs no alignment. */
size_t answer_write_binary(const doa_answer *answer, uint8_t out[ANSWER_BINARY_MAX_BYTES]);

/* Reads the first result in `data` and returns its length, or 0 with the cause in `error`.
 * The array's name is in the topic, so `array_name` is left NULL. */
size_t answer_read_binary(const void *data, size_t bytes, stored_answer *out, doa_error *error);

#endif
