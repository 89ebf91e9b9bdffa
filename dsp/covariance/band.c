#include "dsp/covariance/band.h"

/* Of the sample rate, to either side: anti-aliasing filters fall off beyond. */
static const double PASSBAND_SHARE = 0.44;
/* In wavelengths, rms. Below it the phases across the array differ by under a fifth of a radian. */
static const double LEAST_USEFUL_APERTURE = 0.03;
/* An automatic window: how many fit end to end in the frame, usually and at least; its most samples
 * where nothing asks for more; how many times as long as a wave takes to cross the array; and the
 * fewest bins in a band. */
static const double USUAL_WINDOW_LENGTHS = 40;
static const double FEWEST_WINDOW_LENGTHS = 8;
static const double LONGEST_USUAL_FFT = 1024;
static const double WINDOW_OVER_CROSSING = 5;
static const double FEWEST_BINS = 3;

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
    uint32_t least = settings->fft_size > 0 ? settings->fft_size : MIN_FFT_SIZE;
    return frame->snapshots >= least ||
           error_set(error, ERROR_TOO_FEW_SNAPSHOTS,
                     "the frame has %u samples in each channel, too few for an FFT of %u",
                     frame->snapshots, least);
}

typedef struct {
    double low, high;
} span;

/* All of the sampled band, but for its filter's edges. Real samples also reach down to where the
 * array is too small to point, and may reach up to where its elements are a wavelength apart. */
static span usable_hz(const array_plan *plan, const band_layout *band, double rate_hz) {
    if (!band->is_real) {
        return (span){fmax(band->zero_hz - PASSBAND_SHARE * rate_hz, band->zero_hz / 2),
                      band->zero_hz + PASSBAND_SHARE * rate_hz};
    }
    double high = fmin(PASSBAND_SHARE * rate_hz,
                       plan->settings->elements / sqrt(12) / plan->grid.aperture_per_hz);
    return (span){fmin(LEAST_USEFUL_APERTURE / plan->grid.aperture_per_hz, high / 2), high};
}

static span band_edges_hz(const array_plan *plan, const band_layout *band, double rate_hz,
                          int index) {
    const array_settings *settings = plan->settings;
    if (settings->band_hz.count > 0) {
        return (span){settings->band_hz.edges_hz[index][0], settings->band_hz.edges_hz[index][1]};
    }
    if (settings->offset_hz.count > 0) {
        const double *offsets_hz = settings->offset_hz.edges_hz[index];
        return (span){band->zero_hz + offsets_hz[0], band->zero_hz + offsets_hz[1]};
    }
    return usable_hz(plan, band, rate_hz);
}

/* The bins at the sampled band's ends have no phase of their own. */
static span bins_of_band(const band_layout *band, int index) {
    span hz = band_edges_hz(band->plan, band, band->bin_hz * band->fft_size, index);
    int half = band->fft_size / 2;
    return (span){
        fmax(ceil((hz.low - band->zero_hz) / band->bin_hz - 1e-6), band->is_real ? 1 : 1 - half),
        fmin(floor((hz.high - band->zero_hz) / band->bin_hz + 1e-6), half - 1)};
}

/* A power of two. Longer windows resolve frequency, and shorter ones give more snapshots. */
static int automatic_fft_size(const array_plan *plan, const doa_frame *frame, double narrowest_hz) {
    double samples = frame->snapshots;
    double crossing = sqrt(12) * plan->grid.aperture_per_hz * frame->sample_rate_hz;
    double size = fmin(samples / USUAL_WINDOW_LENGTHS, LONGEST_USUAL_FFT);
    size = fmax(size, fmin(WINDOW_OVER_CROSSING * crossing, samples / FEWEST_WINDOW_LENGTHS));
    double octaves =
        fmax(round(log2(size)), ceil(log2(FEWEST_BINS * frame->sample_rate_hz / narrowest_hz)));
    return (int)fmin(fmax(exp2(fmin(octaves, floor(log2(samples)))), MIN_FFT_SIZE), MAX_FFT_SIZE);
}

/* Gives the highest frequency and the narrowest width. */
static bool check_bands(const band_layout *band, double rate_hz, double *top_hz,
                        double *narrowest_hz, doa_error *error) {
    double lowest_hz = band->is_real ? 0 : band->zero_hz - rate_hz / 2;
    double highest_hz = band->zero_hz + rate_hz / 2;
    *top_hz = 0;
    *narrowest_hz = rate_hz;
    for (int index = 0; index < band_count(band->plan->settings); index++) {
        span hz = band_edges_hz(band->plan, band, rate_hz, index);
        if (hz.low < fmax(lowest_hz, 0) || hz.high > highest_hz) {
            return error_set(
                error, ERROR_BAD_FREQUENCY,
                "the band, %.10g to %.10g Hz, reaches outside the sampled one, %.10g to %.10g Hz",
                hz.low, hz.high, fmax(lowest_hz, 0), highest_hz);
        }
        *top_hz = fmax(hz.high, *top_hz);
        *narrowest_hz = fmin(hz.high - hz.low, *narrowest_hz);
    }
    return true;
}

static bool count_bins(band_layout *band, int cells, doa_error *error) {
    const array_settings *settings = band->plan->settings;
    for (int index = 0; index < band_count(settings); index++) {
        span bins = bins_of_band(band, index);
        if (!(bins.low <= bins.high)) {
            return error_set(error, ERROR_BAD_FREQUENCY,
                             "the band holds no FFT bin, as they are %.6g Hz apart; %s",
                             band->bin_hz,
                             settings->fft_size > 0 ? "raise fft_size" : "send longer frames");
        }
        band->bins += (int)(bins.high - bins.low) + 1;
    }
    double per_bin = pow(settings->elements, 2) + cells;
    return band->bins * per_bin <= MOST_BIN_VALUES ||
           error_set(
               error, ERROR_TOO_LARGE,
               "%d bins are too many for this array and scan, which allow %.0f; lower fft_size",
               band->bins, floor(MOST_BIN_VALUES / per_bin));
}

bool band_fit(const array_plan *plan, const doa_frame *frame, double *carrier_hz, search_grid *grid,
              band_layout *band, doa_error *error) {
    const array_settings *settings = plan->settings;
    bool real = !sample_is_complex(frame->type);
    *carrier_hz = real ? NAN : *carrier_hz;
    *band = (band_layout){.length = (int)frame->snapshots,
                          .is_real = real,
                          .zero_hz = real ? 0 : *carrier_hz,
                          .plan = plan};
    double top_hz;
    double narrowest_hz;
    if (!check_frame(settings, frame, error) ||
        !check_bands(band, frame->sample_rate_hz, &top_hz, &narrowest_hz, error) ||
        !grid_fit(&plan->grid, top_hz, grid, error)) {
        return false;
    }
    band->fft_size = settings->fft_size > 0 ? (int)settings->fft_size
                                            : automatic_fft_size(plan, frame, narrowest_hz);
    int half = band->fft_size / 2;
    band->windows = band->length / half - 1;
    /* Zeros follow each row, for the windows that reach past its end and before the next row. */
    band->row_length = round_up((band->windows + EDGE_WINDOWS) * half, half * SEGMENT_MULTIPLE);
    band->bin_hz = frame->sample_rate_hz / band->fft_size;
    band->zero_aperture = (float)(plan->grid.aperture_per_hz * band->zero_hz);
    band->aperture_per_bin = (float)(plan->grid.aperture_per_hz * band->bin_hz);
    return count_bins(band, grid_cells(grid), error);
}

void band_spread(frame_batch *batch, staged_frame like) {
    const band_layout *band = &batch->band;
    like.samples = band->windows;
    like.segments = (band->windows + EDGE_WINDOWS - 1) / batch->segment_length + 1;
    batch->frame_count = 0;
    for (like.band = 0; like.band < band_count(band->plan->settings); like.band++) {
        span bins = bins_of_band(band, like.band);
        like.first_in_band = (int16_t)bins.low;
        like.last_in_band = (int16_t)bins.high;
        for (int bin = like.first_in_band; bin <= like.last_in_band; bin++) {
            like.fft_bin = (int16_t)bin;
            like.first_segment = batch->frame_count * like.segments;
            like.aperture = band_aperture(band, (float)bin);
            batch->frames[batch->frame_count++] = like;
        }
    }
    batch->segment_count = band->bins * like.segments;
}
