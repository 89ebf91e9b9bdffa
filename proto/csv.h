/* An answer as rows of CSV: one for each source, or one for a frame with none or with an error. */
#ifndef PROTO_CSV_H
#define PROTO_CSV_H

#include "core/answer.h"

enum { ANSWER_CSV_MAX_BYTES = 1024 * MAX_SOURCES };

extern const char ANSWER_CSV_HEADER[];

/* Returns the length of the rows, each of which ends in a line feed. There is no closing NUL. */
size_t answer_write_csv(const doa_answer *answer, char out[ANSWER_CSV_MAX_BYTES]);

#endif
