#include "dsp/staging.h"

bool staging_admit(const array_plan *plan, const doa_frame *frame, double *frequency_hz,
                   search_grid *grid, doa_error *error) {
    if (!unpack_accepts(plan, frame, frequency_hz, error)) {
        return false;
    }
    const array_settings *settings = plan->settings;
    if (frame->snapshots == 1 && settings->sources != 1 && settings->smoothing_columns == 0 &&
        settings->averaging == 0) {
        return error_set(error, ERROR_TOO_FEW_SNAPSHOTS,
                         "one snapshot cannot separate sources; give the array `smoothing`, "
                         "`averaging` or \"sources\": 1");
    }
    if (frame->kind == FRAME_SNAPSHOTS && frame->snapshots > MAX_SNAPSHOTS) {
        return error_set(error, ERROR_TOO_LARGE, "the frame has %u snapshots, and the limit is %d",
                         frame->snapshots, MAX_SNAPSHOTS);
    }
    return grid_fit(&plan->grid, *frequency_hz, grid, error);
}

bool staging_add(frame_batch *batch, const array_plan *plan, running_average *average,
                 const doa_frame *frame, double frequency_hz, const search_grid *grid,
                 unpacked_frame *unpacked, doa_error *error) {
    complex32 *segments = batch_segment(batch, &plan->model, batch->segment_count);
    if (!unpack_frame(plan, frame, batch->segment_length, segments, unpacked, error)) {
        return false;
    }
    bool has_samples = frame->kind == FRAME_SNAPSHOTS;
    bool loses_mean = has_samples && plan->settings->remove_dc && frame->snapshots > 1;
    staged_frame *staged = &batch->frames[batch->frame_count++];
    *staged = (staged_frame){
        .first_segment = batch->segment_count,
        .segments = segments_of(frame, batch->segment_length),
        .samples = has_samples ? (int)frame->snapshots : 0,
        .snapshots = (float)(frame->snapshots - loses_mean),
        .unit_db = unpacked->unit == 1 ? 0 : (float)(10 * log10(unpacked->unit)),
        .aperture = (float)(plan->grid.aperture_per_hz * frequency_hz),
        .grid = *grid,
    };
    batch->segment_count += staged->segments;
    if (average != NULL) {
        average_add(average, plan->settings->averaging, frame, frequency_hz, unpacked, staged);
    }
    return true;
}
