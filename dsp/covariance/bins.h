/* From a window's FFT to its bins. */
#ifndef DSP_COVARIANCE_BINS_H
#define DSP_COVARIANCE_BINS_H

#include "dsp/subspace/record.h"
#include "dsp/vector.h"

/* Of the frequencies that a Hann window lets into a bin, in bins squared. */
#define BIN_VARIANCE (1.0F / 3)

/* Sums over a bin's values: their power, times their distance from the bin to the 0th, 1st and 2nd.
 */
typedef struct {
    float power, first, second;
} bin_moments;

PORTABLE void moments_add(bin_moments *sum, bin_moments more) {
    sum->power += more.power;
    sum->first += more.first;
    sum->second += more.second;
}

/* The place of a bin from `-fft_size` to `fft_size`. */
PORTABLE int wrapped_bin(int bin, int fft_size) {
    return bin < 0 ? bin + fft_size : (bin < fft_size ? bin : 0);
}

/* A Hann window is a sum of three neighbouring bins of the plain FFT. The outer two's difference,
 * over that sum, is 4 times a tone's distance from the bin. */
TEAM complex_lanes windowed_bin(complex_lanes below, complex_lanes at, complex_lanes above,
                                bin_moments *sum) {
    complex_lanes value = complex_lanes_of(at.re / 2 - (below.re + above.re) / 4,
                                           at.im / 2 - (below.im + above.im) / 4);
    complex_lanes moved = complex_lanes_of((below.re - above.re) / 4, (below.im - above.im) / 4);
    bin_moments more = {thread_sum(lanes_power(value)),
                        thread_sum(value.re * moved.re + value.im * moved.im),
                        thread_sum(lanes_power(moved))};
    moments_add(sum, more);
    return value;
}

/* A bin's values are those of the windows within the frame, then the two that reach past its end,
 * and then the one that reaches before its start. */
typedef struct {
    bool start, end;
} loud_edges;

/* Where a window starts, in half windows. */
PORTABLE int window_start(const band_layout *band, int window) {
    return window == band->windows + EDGE_WINDOWS - 1 ? -1 : window;
}

/* A window that the frame's edge cuts off smears strong tones over all bins, and adds nothing to a
 * steady signal. So it is used only where that edge is loud. */
PORTABLE bool window_is_used(const band_layout *band, loud_edges loud, int window) {
    return window < band->windows || (window < band->windows + EDGE_WINDOWS &&
                                      (window_start(band, window) < 0 ? loud.start : loud.end));
}

/* Where a bin's value of one element and one window goes in the batch. */
PORTABLE complex32 *bin_value(const frame_batch *batch, const array_model *model, int bin,
                              int element, int window) {
    int segment = batch->frames[bin].first_segment + window / batch->segment_length;
    return batch_segment(batch, model, segment) + element * batch->segment_length +
           window % batch->segment_length;
}

#endif
