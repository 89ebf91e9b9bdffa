/* Whether something happens at the ends of a wideband frame, where its windows hardly listen. */
#ifndef DSP_COVARIANCE_EDGES_H
#define DSP_COVARIANCE_EDGES_H

#include "dsp/covariance/bins.h"
#include "dsp/team.h"

/* Over the frame's mean power. A steady signal with a fading envelope reaches it in 1 frame of 50.
 */
#define LOUD_EDGE_POWER 4.0F
/* The power is that of short stretches, so that a click stands out, on a few of the elements. */
enum { STRETCHES_PER_WINDOW = 16, ELEMENTS_HEARD = 4, MIN_STRETCH = 32 };

TEAM bool is_loud_between(const band_layout *band, int elements, int from, int to) {
    int stretch = max_int(band->fft_size / STRETCHES_PER_WINDOW, MIN_STRETCH);
    int heard = min_int(elements, ELEMENTS_HEARD);
    bool loud = false;
    for (int first = from; first < to; first += stretch) {
        float power = 0;
        FOR_EACH (i, heard * min_int(stretch, to - first)) {
            power += complex_power(
                band->samples[(size_t)(i % heard * elements / heard) * band->row_length + first +
                              i / heard]);
        }
        loud |= team_sum(power) > LOUD_EDGE_POWER * band->power * (float)(heard * stretch);
    }
    return loud;
}

TEAM loud_edges find_loud_edges(const band_layout *band, int elements) {
    int half = band->fft_size / 2;
    loud_edges loud = {is_loud_between(band, elements, 0, half),
                       is_loud_between(band, elements, band->windows * half, band->length)};
    return loud;
}

#endif
