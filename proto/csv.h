/* An answer as rows of CSV: one for each source and each track that coasts, or else one for the
 * frame. */
#ifndef PROTO_CSV_H
#define PROTO_CSV_H

#include "core/answer.h"

enum { ANSWER_CSV_MAX_BYTES = 1024 * (MAX_SOURCES + MAX_TRACKS) };

extern const char ANSWER_CSV_HEADER[];

/* Returns the length of the rows, each of which ends in a line feed. There is no closing NUL. */
size_t answer_write_csv(const doa_answer *answer, char out[ANSWER_CSV_MAX_BYTES]);

#endif
