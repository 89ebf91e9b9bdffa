#include "dsp/covariance/band.h"

/* Bounds the memory of a frame's matrices and spectra, in values over all its bins. */
static const double MOST_BIN_VALUES = 1 << 27;

static bool check_frame(const array_settings *settings, const doa_frame *frame, doa_error *error) {
    if (frame->kind != FRAME_SNAPSHOTS) {
        return error_set(error, ERROR_WRONG_SAMPLE_TYPE,
                         "the frame is a covariance, and a `wideband` array takes time samples");
    }
    if (!(frame->sample_rate_hz > 0 && isfinite(frame->sample_rate_hz))) {
        return error_set(error, ERROR_BAD_FREQUENCY,
                         "sample_rate_hz is %g, and a `wideband` array needs one above 0",
                         frame->sample_rate_hz);
    }
    return frame->snapshots >= settings->fft_size ||
           error_set(error, ERROR_TOO_FEW_SNAPSHOTS,
                     "the frame has %u samples in each channel, too few for an FFT of %u",
                     frame->snapshots, settings->fft_size);
}

bool band_fit(const array_plan *plan, const doa_frame *frame, int cells, double *carrier_hz,
              band_layout *band, doa_error *error) {
    const array_settings *settings = plan->settings;
    if (!check_frame(settings, frame, error)) {
        return false;
    }
    bool real = !sample_is_complex(frame->type);
    *carrier_hz = real ? NAN : *carrier_hz;
    double zero_hz = real ? 0 : *carrier_hz;
    double lowest_hz = real ? 0 : zero_hz - frame->sample_rate_hz / 2;
    double highest_hz = zero_hz + frame->sample_rate_hz / 2;
    if (settings->band_hz[0] < lowest_hz || settings->band_hz[1] > highest_hz) {
        return error_set(
            error, ERROR_BAD_FREQUENCY,
            "the band, %.10g to %.10g Hz, reaches outside the sampled one, %.10g to %.10g Hz",
            settings->band_hz[0], settings->band_hz[1], lowest_hz, highest_hz);
    }
    /* The bins at the sampled band's ends have no phase of their own. */
    int half = (int)settings->fft_size / 2;
    double bin_hz = frame->sample_rate_hz / settings->fft_size;
    double first =
        fmax(ceil((settings->band_hz[0] - zero_hz) / bin_hz - 1e-6), real ? 1 : 1 - half);
    double last = fmin(floor((settings->band_hz[1] - zero_hz) / bin_hz + 1e-6), half - 1);
    if (!(first <= last)) {
        return error_set(error, ERROR_BAD_FREQUENCY,
                         "the band holds no FFT bin, as they are %.6g Hz apart; raise fft_size",
                         bin_hz);
    }
    *band = (band_layout){
        .fft_size = 2 * half,
        .windows = (int)frame->snapshots / half - 1,
        .row_length = round_up((int)frame->snapshots, half * SEGMENT_MULTIPLE),
        .first_bin = (int)first,
        .bins = (int)(last - first) + 1,
        .first_aperture = (float)(plan->grid.aperture_per_hz * (zero_hz + first * bin_hz)),
        .aperture_per_bin = (float)(plan->grid.aperture_per_hz * bin_hz),
    };
    double values = (double)band->bins * (pow(settings->elements, 2) + cells);
    return values <= MOST_BIN_VALUES ||
           error_set(
               error, ERROR_TOO_LARGE,
               "%d bins are too many for this array and scan, which allow %.0f; lower fft_size",
               band->bins, floor(MOST_BIN_VALUES / (values / band->bins)));
}

void band_spread(frame_batch *batch, staged_frame like) {
    like.samples = batch->band.windows;
    like.segments = (like.samples - 1) / batch->segment_length + 1;
    for (int bin = 0; bin < batch->band.bins; bin++) {
        like.first_segment = bin * like.segments;
        like.aperture = band_aperture(&batch->band, (float)bin);
        batch->frames[bin] = like;
    }
    batch->frame_count = batch->band.bins;
    batch->segment_count = batch->band.bins * like.segments;
}
