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

/* The frame's usual change from sample to sample is taken from so many stretches within it. */
enum { USUAL_STRETCHES = 16 };

/* The power of a stretch, or that of the `change` from each sample to the next. */
TEAM float stretch_power(const band_layout *band, int elements, int first, int length,
                         bool change) {
    int heard = min_int(elements, ELEMENTS_HEARD);
    float power = 0;
    FOR_EACH (i, heard * (length - change)) {
        const complex32 *sample = band->samples +
                                  (size_t)(i % heard * elements / heard) * band->row_length +
                                  first + i / heard;
        power += change ? square(sample[1].re - sample->re) : complex_power(*sample);
    }
    return team_sum(power) / (float)heard;
}

/* Real samples are often mostly rumble, whose swells are no event. A click also changes fast. */
TEAM bool changes_fast(const band_layout *band, int elements, int first, int length) {
    float usual = 0;
    FOR_ROLLED (k, USUAL_STRETCHES) {
        usual +=
            stretch_power(band, elements, (band->length - length) / (USUAL_STRETCHES + 1) * (k + 1),
                          length, true);
    }
    return stretch_power(band, elements, first, length, true) >
           LOUD_EDGE_POWER * usual / USUAL_STRETCHES;
}

TEAM bool is_loud_between(const band_layout *band, int elements, int from, int to) {
    int stretch = max_int(band->fft_size / STRETCHES_PER_WINDOW, MIN_STRETCH);
    bool loud = false;
    for (int first = from; first < to && !loud; first += stretch) {
        int length = min_int(stretch, to - first);
        loud = stretch_power(band, elements, first, length, false) >
                   LOUD_EDGE_POWER * band->power * (float)stretch &&
               (!band->is_real || changes_fast(band, elements, first, length));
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
