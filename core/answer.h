/* A frame's place in line, from its arrival until its result or its error is out. */
#ifndef CORE_ANSWER_H
#define CORE_ANSWER_H

#include "core/error.h"
#include "core/frame.h"
#include "core/result.h"

typedef struct {
    /* Whoever takes the frame in sets these, and `error.code`. */
    doa_frame frame;
    bool has_header; /* false where `frame` could not be read */
    void *owner;     /* the taker's own, such as the message that holds the samples */
    int64_t arrival_ns;
    uint32_t lane; /* see engine_port */

    /* The engine sets these. The first is also set for an error, or else it is NULL. */
    const char *array_name;
    uint64_t index;
    double frequency_hz; /* the carrier that was used; NaN for real samples */
    double heading_deg;  /* NaN where the array has none */
    doa_result result;

    doa_error error; /* with any code but ERROR_NONE, there is no result */
} doa_answer;

#endif
