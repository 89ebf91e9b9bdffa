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

/* From 0 to below 360. */
static inline double bearing_within_turn(double angle_deg) {
    double bearing_deg = angle_deg - 360 * floor(angle_deg / 360);
    return bearing_deg >= 360 ? 0 : bearing_deg;
}

static inline doa_sighting answer_sighting(const doa_answer *answer, doa_direction direction,
                                           const doa_bearing *bearings, uint32_t index) {
    if (bearings != NULL) {
        return (doa_sighting){direction, bearings[index]};
    }
    double bearing_deg = answer->heading_deg - direction.azimuth_deg;
    return (doa_sighting){direction,
                          {isnan(bearing_deg) ? NAN : bearing_within_turn(bearing_deg), NAN}};
}

static inline doa_sighting answer_source(const doa_answer *answer, uint32_t rank) {
    const doa_result *result = &answer->result;
    return answer_sighting(answer, result->sources[rank].direction, result->source_bearings, rank);
}

/* `index` counts through all the result's aliases. */
static inline doa_sighting answer_alias(const doa_answer *answer, uint32_t index) {
    const doa_result *result = &answer->result;
    return answer_sighting(answer, result->aliases[index], result->alias_bearings, index);
}

#endif
