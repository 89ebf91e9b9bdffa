#include "dsp/covariance/staging.h"

#include "dsp/covariance/band.h"

/* Gives the carrier that applies, or 0 where a wideband array needs none. */
static bool check_header(const array_plan *plan, const doa_frame *frame, double *frequency_hz,
                         doa_error *error) {
    const array_settings *settings = plan->settings;
    if (!sample_is_complex(frame->type) && !settings->wideband) {
        return error_set(error, ERROR_WRONG_SAMPLE_TYPE,
                         "the samples are real, and only an array with `wideband` takes those");
    }
    if (settings->channels != NULL && frame->channels < plan->least_channels) {
        return error_set(error, ERROR_WRONG_CHANNELS,
                         "the frame has %u channels, and the array's `channels` reads channel %u",
                         frame->channels, plan->least_channels - 1);
    }
    if (settings->channels == NULL && frame->channels != settings->elements) {
        return error_set(error, ERROR_WRONG_CHANNELS,
                         "the frame has %u channels, and the array has %u elements%s",
                         frame->channels, settings->elements,
                         frame->channels > settings->elements ? "; `channels` can pick them" : "");
    }
    if (frame->kind == FRAME_SNAPSHOTS && frame->snapshots > MAX_SNAPSHOTS) {
        return error_set(error, ERROR_TOO_LARGE, "the frame has %u snapshots, and the limit is %d",
                         frame->snapshots, MAX_SNAPSHOTS);
    }
    *frequency_hz = frame->frequency_hz == 0 ? settings->frequency_hz : frame->frequency_hz;
    if (*frequency_hz == 0 && !settings->wideband) {
        return error_set(error, ERROR_BAD_FREQUENCY,
                         "neither the frame nor the array's config states frequency_hz");
    }
    return (*frequency_hz >= 0 && isfinite(*frequency_hz)) ||
           error_set(error, ERROR_BAD_FREQUENCY, "frequency_hz is %g, and must be above 0",
                     *frequency_hz);
}

static bool check_snapshots(const array_settings *settings, uint32_t snapshots, doa_error *error) {
    return snapshots > 1 || !settings->remove_dc ||
           error_set(error, ERROR_TOO_FEW_SNAPSHOTS, "`remove_dc` leaves nothing of one snapshot");
}

bool staging_admit(const array_plan *plan, const doa_frame *frame, admission *out,
                   doa_error *error) {
    const array_settings *settings = plan->settings;
    if (!check_header(plan, frame, &out->frequency_hz, error)) {
        return false;
    }
    out->time_ns = frame->time_ns;
    if (!settings->wideband) {
        out->band.fft_size = 0;
        return check_snapshots(settings, frame->snapshots, error) &&
               grid_fit(&plan->grid, out->frequency_hz, &out->grid, error);
    }
    return band_fit(plan, frame, &out->frequency_hz, &out->grid, &out->band, error);
}

void staging_shape_alone(frame_batch *batch, const array_plan *plan, const doa_frame *frame,
                         const admission *admitted) {
    batch->band = admitted->band.fft_size > 0 ? admitted->band : (band_layout){0};
    batch->most_cells = grid_cells(&admitted->grid);
    batch->frame_count = batch_bins(batch);
    doa_frame bin = *frame;
    bin.snapshots =
        batch_is_wideband(batch) ? (uint32_t)batch->band.windows + EDGE_WINDOWS : frame->snapshots;
    batch->segment_length =
        frame->kind == FRAME_COVARIANCE ? plan->model.elements : segment_length_for(bin.snapshots);
    batch->segment_count = batch->frame_count * segments_of(&bin, batch->segment_length);
}

static staged_frame narrowband_frame(const frame_batch *batch, const array_plan *plan,
                                     const doa_frame *frame, double frequency_hz) {
    bool has_samples = frame->kind == FRAME_SNAPSHOTS;
    bool loses_mean = has_samples && plan->settings->remove_dc;
    return (staged_frame){
        .first_segment = batch->segment_count,
        .segments = segments_of(frame, batch->segment_length),
        .samples = has_samples ? (int)frame->snapshots : 0,
        .snapshots = (float)(frame->snapshots - loses_mean),
        .aperture = (float)(plan->grid.aperture_per_hz * frequency_hz),
    };
}

static double loudest_power(const unpacked_frame *unpacked, int elements) {
    double loudest = 0;
    for (int element = 0; element < elements; element++) {
        loudest = fmax(loudest, unpacked->powers[element]);
    }
    return loudest * unpacked->unit;
}

bool staging_add(frame_batch *batch, const array_plan *plan, running_average *average,
                 const doa_frame *frame, const admission *admitted, unpacked_frame *unpacked,
                 doa_error *error) {
    const band_layout *band = &batch->band;
    bool wide = batch_is_wideband(batch);
    if (!unpack_frame(plan, frame, wide ? band->row_length : batch->segment_length,
                      wide ? band->samples
                           : batch_segment(batch, &plan->model, batch->segment_count),
                      unpacked, error)) {
        return false;
    }
    staged_frame staged = wide ? (staged_frame){.snapshots = band_snapshots(band)}
                               : narrowband_frame(batch, plan, frame, admitted->frequency_hz);
    double unit = unpacked->unit * (wide ? frame->snapshots / band_gain(band) : 1);
    staged.unit_db = unit == 1 ? 0 : (float)(10 * log10(unit));
    staged.grid = admitted->grid;
    if (average != NULL) {
        average_scene scene = {frame->tag, wide ? band->zero_hz : admitted->frequency_hz,
                               band->aperture_per_bin, batch_bins(batch)};
        average_frame added = {scene,
                               admitted->time_ns,
                               unit,
                               unpacked->trace * unpacked->unit,
                               loudest_power(unpacked, plan->model.elements),
                               frame_stated(frame).pose,
                               wide ? band_aperture(band, (float)band->bins) : staged.aperture};
        average_add(average, plan->settings->averaging, &added, &staged);
    }
    if (wide) {
        batch->band.power = (float)(unpacked->trace / plan->model.elements / frame->snapshots);
        band_spread(batch, staged);
    } else {
        batch->frames[batch->frame_count++] = staged;
        batch->segment_count += staged.segments;
    }
    return true;
}

bool staging_suits_device(const array_plan *plan, const doa_frame *frame) {
    enum { MOST_VALUES = 1 << 30 }; /* which the kernels count in 32 bits */
    const array_settings *settings = plan->settings;
    return frame->kind == FRAME_SNAPSHOTS && !settings->wideband && settings->averaging == 0 &&
           plan->decoupling == NULL && (size_t)settings->elements * frame->snapshots <= MOST_VALUES;
}

raw_frame staging_describe(const frame_batch *batch, int first_segment, const array_plan *plan,
                           const doa_frame *frame, const admission *admitted) {
    int64_t value = (int64_t)sample_bytes(frame->type);
    raw_frame raw = {.samples = frame->samples,
                     .channel_stride = frame->interleaved ? value : value * frame->snapshots,
                     .snapshot_stride = frame->interleaved ? value * frame->channels : value,
                     .bytes = frame_payload_bytes(frame),
                     .phases = unpack_phases(plan, frame),
                     .staged = narrowband_frame(batch, plan, frame, admitted->frequency_hz),
                     .type = frame->type,
                     .pinned = frame->pinned};
    raw.staged.first_segment = first_segment;
    raw.staged.unit_db = -decibels((float)frame->snapshots);
    raw.staged.grid = admitted->grid;
    return raw;
}
