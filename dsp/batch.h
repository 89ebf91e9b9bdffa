/* Frames of one array and one kind, unpacked for a back end, and what the back end finds. */
#ifndef DSP_BATCH_H
#define DSP_BATCH_H

#include "core/frame.h"
#include "core/result.h"
#include "dsp/array/model.h"

/* Frames of any length are cut into segments of one length, and the last is padded with zeros.
 * A segment holds a row for each element. Its length also bounds the sums that are kept in float.
 * A covariance frame is one segment that holds its matrix. */
enum { SEGMENT_MULTIPLE = 8, LONGEST_SEGMENT = 1024 };

typedef struct {
    int first_segment, segments;
    int samples;     /* per element; 0 for a covariance frame */
    float snapshots; /* behind the matrix, after averaging */
    float unit_db;   /* the power that 1 in the matrix stands for */
    float aperture;  /* the unit of the model's positions, in wavelengths */
    float keep, add; /* averaging: running = keep * running + add * this frame's matrix */
    search_grid grid;
    /* Of a wideband frame's bin: its number in the FFT, which is negative below the carrier, and
     * those at the ends of its band. */
    int16_t fft_bin, first_in_band, last_in_band;
    int16_t band;
} staged_frame;

enum { EDGE_WINDOWS = 3 };

/* A wideband frame is a batch of its own, whose frames are its bins. The back end makes their
 * values from the time samples, in windows that overlap by half. */
typedef struct {
    int fft_size; /* 0 in a narrowband batch */
    int windows;  /* within the frame; EDGE_WINDOWS more reach past its ends */
    int length;   /* of the frame, in samples */
    int bins;     /* of all the bands together */
    bool is_real;
    float power; /* the mean of the samples */
    double zero_hz, bin_hz;
    float zero_aperture, aperture_per_bin;
    const struct array_plan *plan; /* for the host alone */
    int row_length;
    complex32 *samples; /* a row for each element */
} band_layout;

typedef struct {
    size_t array_index;
    frame_kind kind;
    int frame_count;
    int segment_count, segment_length;
    int most_cells;  /* of any frame's grid */
    double *running; /* each bin's averaged covariance; NULL without averaging */
    staged_frame *frames;
    complex32 *values;
    band_layout band;
} frame_batch;

/* Aligned, so that a GPU writes it in one piece. */
typedef struct __attribute__((aligned(8))) {
    float noise_db;
    uint32_t source_count;
} frame_summary;

/* Each answer has one summary, `max_sources` sources and MAX_ALIASES aliases. */
typedef struct {
    frame_summary *summaries;
    doa_source *sources;
    doa_direction *aliases;
} batch_findings;

PORTABLE bool batch_is_wideband(const frame_batch *batch) {
    return batch->band.fft_size > 0;
}

/* Narrowband is wideband with one bin. */
PORTABLE int batch_bins(const frame_batch *batch) {
    return batch_is_wideband(batch) ? batch->band.bins : 1;
}

PORTABLE int batch_answers(const frame_batch *batch) {
    return batch->frame_count / batch_bins(batch);
}

/* At a place in the FFT, counted in bins. */
PORTABLE float band_aperture(const band_layout *band, float place) {
    return band->zero_aperture + place * band->aperture_per_bin;
}

PORTABLE complex32 *batch_segment(const frame_batch *batch, const array_model *model, int segment) {
    return batch->values + (size_t)segment * model->elements * batch->segment_length;
}

PORTABLE size_t batch_values(const frame_batch *batch, const array_model *model) {
    return (size_t)batch->segment_count * model->elements * batch->segment_length;
}

PORTABLE batch_findings findings_of_frame(batch_findings all, const array_model *model, int frame) {
    all.summaries += frame;
    all.sources += (size_t)frame * model->max_sources;
    all.aliases += (size_t)frame * MAX_ALIASES;
    return all;
}

#endif
