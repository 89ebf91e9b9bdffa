/* An answer as the topic and the JSON object that subscribers get. Allocates nothing. */
#ifndef PROTO_JSON_H
#define PROTO_JSON_H

#include "core/answer.h"

enum {
    ANSWER_NAME_MAX_BYTES = 255, /* an array's name is cut to this */
    ANSWER_TOPIC_MAX_BYTES = ANSWER_NAME_MAX_BYTES + 16,
    AXIS_JSON_MAX_BYTES = 128,
    ANSWER_JSON_MAX_BYTES =
        4096 + 512 * (MAX_SOURCES + MAX_TRACKS) + 128 * (MAX_ALIASES + MAX_TRACK_ALIASES),
};

/* Each returns the length of what it wrote, which has no closing NUL. */

/* "doa/<name>/" or "error/". */
size_t answer_write_topic(const doa_answer *answer, char out[ANSWER_TOPIC_MAX_BYTES]);
/* The result, or the error where there is one. */
size_t answer_write_json(const doa_answer *answer, char out[ANSWER_JSON_MAX_BYTES]);

/* "spectrum/<name>/". */
size_t spectrum_write_topic(const char *array_name, char out[ANSWER_TOPIC_MAX_BYTES]);
/* A result that has a spectrum, with that spectrum's axes. */
size_t spectrum_write_json(const doa_answer *answer, char out[ANSWER_JSON_MAX_BYTES]);
/* The members "azimuth" and "elevation" alone, each with a comma behind it. */
size_t spectrum_write_axes(const doa_spectrum *spectrum, char out[2 * AXIS_JSON_MAX_BYTES]);
size_t spectrum_write_axis(const char *name, spectrum_axis axis, char out[AXIS_JSON_MAX_BYTES]);

#endif
