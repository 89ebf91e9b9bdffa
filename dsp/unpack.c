#include "dsp/unpack.h"

#include "dsp/cpu/kernels.h"
#include "dsp/samples.h"

#include <string.h>

/* Frames of a mean power within this factor of 1 need no scaling to survive float. */
static const double SAFE_POWER = 1e16;
/* The squares of samples within this factor of 1 fit a double with room to spare. */
static const double WIDEST_SAMPLE = 1e100;
/* A large frame is shared out by elements, in parts that each take longer than a hand-over. */
enum { LEAST_SHARED_BYTES = 768 << 10, PART_BYTES = 64 << 10, MOST_INTERLEAVED_PARTS = 4 };
/* Interleaved samples are read in pieces that stay in the first-level cache. */
enum { PIECE_BYTES = 16384, SHORTEST_PIECE = 16 };

typedef struct {
    const array_plan *plan;
    const doa_frame *frame;
    int elements, segment_length;
    complex32 *segments;
    unpacked_frame *out;
    double scale;
    int parts;
    _Atomic size_t clipped; /* real and imaginary parts */
} unpacking;

bool unpack_accepts(const array_plan *plan, const doa_frame *frame, double *frequency_hz,
                    doa_error *error) {
    const array_settings *settings = plan->settings;
    if (!sample_is_complex(frame->type) && settings->fft_size == 0) {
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
    if (*frequency_hz == 0 && settings->fft_size == 0) {
        return error_set(error, ERROR_BAD_FREQUENCY,
                         "neither the frame nor the array's config states frequency_hz");
    }
    return (*frequency_hz >= 0 && isfinite(*frequency_hz)) ||
           error_set(error, ERROR_BAD_FREQUENCY, "frequency_hz is %g, and must be above 0",
                     *frequency_hz);
}

int segment_length_for(size_t snapshots) {
    size_t segments = (snapshots - 1) / LONGEST_SEGMENT + 1;
    return round_up((int)((snapshots - 1) / segments + 1), SEGMENT_MULTIPLE);
}

static size_t channel_of(const unpacking *job, int element) {
    const uint32_t *channels = job->plan->settings->channels;
    return channels != NULL ? channels[element] : (size_t)element;
}

/* Where an element's row starts in the frame, and how far apart its values are. */
static size_t row_start(const unpacking *job, int element) {
    return channel_of(job, element) * (job->frame->interleaved ? 1 : frame_row_length(job->frame));
}

static size_t row_stride(const unpacking *job) {
    return job->frame->interleaved ? job->frame->channels : 1;
}

static complex32 *segment_row(const unpacking *job, int segment, int element) {
    return job->segments + ((size_t)segment * job->elements + element) * job->segment_length;
}

static int segment_fill(const unpacking *job, int segment) {
    size_t left = job->frame->snapshots - (size_t)segment * job->segment_length;
    return left < (size_t)job->segment_length ? (int)left : job->segment_length;
}

static complex32 correction_of(const unpacking *job, int element) {
    return job->plan->corrections != NULL ? job->plan->corrections[element] : complex_of(1, 0);
}

static bool changes_samples(const array_plan *plan) {
    return plan->settings->remove_dc || plan->settings->conjugate || plan->corrections != NULL;
}

static void finish_row(const unpacking *job, int segment, int element, complex32 mean) {
    const array_settings *settings = job->plan->settings;
    complex32 *row = segment_row(job, segment, element);
    int fill = segment_fill(job, segment);
    if (changes_samples(job->plan)) {
        complex32 factor = complex_conjugate(correction_of(job, element));
        float sign = settings->conjugate ? -1 : 1;
        for (int t = 0; t < fill; t++) {
            complex32 value = complex_of(row[t].re - mean.re, (row[t].im - mean.im) * sign);
            row[t] = complex_add_dot(complex_of(0, 0), factor, value);
        }
    }
    memset(row + fill, 0, sizeof *row * (job->segment_length - fill));
    job->out->powers[element] += cpu_kernels_best()->row_power(row, job->segment_length);
}

static void finish_without_dc(const unpacking *job, int segments, int element) {
    double re = 0;
    double im = 0;
    for (int segment = 0; segment < segments; segment++) {
        const complex32 *row = segment_row(job, segment, element);
        int fill = segment_fill(job, segment);
#pragma omp simd reduction(+ : re, im)
        for (int t = 0; t < fill; t++) {
            re += row[t].re;
            im += row[t].im;
        }
    }
    uint32_t count = job->frame->snapshots;
    for (int segment = 0; segment < segments; segment++) {
        finish_row(job, segment, element, complex_of((float)(re / count), (float)(im / count)));
    }
}

/* Returns how many values are clipped. */
static size_t read_segment(const unpacking *job, int segment, int first, int end) {
    size_t stride = row_stride(job);
    int fill = segment_fill(job, segment);
    int fits = (int)(PIECE_BYTES / (stride * sample_bytes(job->frame->type)));
    int piece = stride == 1 ? fill : max_int(fits, SHORTEST_PIECE);
    size_t clipped = 0;
    for (int t = 0; t < fill; t += piece) {
        size_t offset = ((size_t)segment * job->segment_length + t) * stride;
        for (int element = first; element < end; element++) {
            clipped += samples_read(job->frame, row_start(job, element) + offset, stride,
                                    min_int(piece, fill - t), job->scale,
                                    segment_row(job, segment, element) + t);
            if (t + piece >= fill && !job->plan->settings->remove_dc) {
                finish_row(job, segment, element, complex_of(0, 0));
            }
        }
    }
    return clipped;
}

/* Samples that are already as the back ends take them need one pass. */
static void copy_segment(const unpacking *job, int segment, int first, int end) {
    int fill = segment_fill(job, segment);
    int whole = fill / SEGMENT_MULTIPLE * SEGMENT_MULTIPLE;
    for (int element = first; element < end; element++) {
        size_t start = row_start(job, element) + (size_t)segment * job->segment_length;
        const char *from = (const char *)job->frame->samples + sizeof(complex32) * start;
        complex32 *row = segment_row(job, segment, element);
        job->out->powers[element] +=
            cpu_kernels_best()->copy_row(row, from, whole, job->out->for_device);
        if (whole < job->segment_length) {
            memset(row + whole, 0, sizeof *row * (job->segment_length - whole));
            memcpy(row + whole, from + sizeof *row * whole, sizeof *row * (fill - whole));
            job->out->powers[element] +=
                cpu_kernels_best()->row_power(row + whole, SEGMENT_MULTIPLE);
        }
    }
}

static void read_elements(void *argument, int part) {
    unpacking *job = argument;
    int first = job->elements * part / job->parts;
    int end = job->elements * (part + 1) / job->parts;
    int segments = segments_of(job->frame, job->segment_length);
    size_t clipped = 0;
    memset(job->out->powers + first, 0, sizeof(double) * (end - first));
    bool plain = job->frame->type == SAMPLE_CF32 && !job->frame->interleaved && job->scale == 1 &&
                 !changes_samples(job->plan);
    for (int segment = 0; segment < segments; segment++) {
        if (plain) {
            copy_segment(job, segment, first, end);
        } else {
            clipped += read_segment(job, segment, first, end);
        }
    }
    if (job->out->for_device) {
        cpu_kernels_best()->end_copies();
    }
    for (int element = first; job->plan->settings->remove_dc && element < end; element++) {
        finish_without_dc(job, segments, element);
    }
    if (clipped > 0) {
        job->clipped += clipped;
    }
}

static void read_snapshots(unpacking *job) {
    const doa_frame *frame = job->frame;
    work_sharing sharing = job->out->sharing;
    size_t values = (size_t)job->elements * frame->snapshots;
    if (sharing.share != NULL && sizeof(complex32) * values >= LEAST_SHARED_BYTES) {
        int most =
            min_int(job->elements, frame->interleaved ? MOST_INTERLEAVED_PARTS : MAX_ELEMENTS);
        job->parts = (int)fmin(most, (double)sizeof(complex32) * (double)values / PART_BYTES);
        sharing.share(sharing.context, read_elements, job, job->parts);
    } else {
        job->parts = 1;
        read_elements(job, 0);
    }
    job->out->clipped_share =
        (double)job->clipped / (double)(values * (sample_is_complex(frame->type) ? 2 : 1));
    job->out->unit = 1 / (job->scale * job->scale * frame->snapshots);
}

static void read_covariance(unpacking *job) {
    size_t stride = row_stride(job);
    bool picks = job->plan->settings->channels != NULL;
    for (int i = 0; i < job->elements; i++) {
        complex32 *row = job->segments + (size_t)i * job->elements;
        for (int k = 0; k < (picks ? job->elements : 1); k++) {
            samples_read(job->frame, row_start(job, i) + channel_of(job, k) * stride, stride,
                         picks ? 1 : job->elements, job->scale, row + k);
        }
        job->out->powers[i] = (double)row[i].re * complex_power(correction_of(job, i));
    }
    job->out->clipped_share = 0;
    job->out->unit = 1 / job->scale;
}

/* A sender that fills one triangle, or sends samples as a matrix, would get plausible nonsense. */
static bool finish_covariance(const unpacking *job, doa_error *error) {
    int size = job->elements;
    complex32 *matrix = job->segments;
    float slack = sample_is_integer(job->frame->type) ? 2 * square((float)job->scale) : 0;
    float sign = job->plan->settings->conjugate ? -0.5F : 0.5F;
    bool valid = true;
    /* From right to left, so that a diagonal entry changes after its last use. */
    for (int i = 0; i < size; i++) {
        for (int k = size - 1; k >= i; k--) {
            complex32 upper = matrix[(size_t)i * size + k];
            complex32 lower = matrix[(size_t)k * size + i];
            float own = matrix[(size_t)i * size + i].re;
            float bound = own * matrix[(size_t)k * size + k].re;
            complex32 mean = complex_of((upper.re + lower.re) / 2, (upper.im - lower.im) * sign);
            float skew = complex_power(complex_of(upper.re - lower.re, upper.im + lower.im));
            valid &= (own >= 0) & (skew <= 1e-3F * bound + 2 * slack) &
                     (complex_power(mean) <= 1.5F * bound + 4 * slack) & (bound < INFINITY);
            if (job->plan->corrections != NULL) {
                const complex32 *corrections = job->plan->corrections;
                complex32 zero = complex_of(0, 0);
                mean = complex_add_dot(zero, complex_add_dot(zero, corrections[i], corrections[k]),
                                       mean);
            }
            matrix[(size_t)k * size + i] = complex_conjugate(mean);
            matrix[(size_t)i * size + k] = mean;
        }
    }
    return valid || error_set(error, ERROR_BAD_SAMPLES,
                              "the matrix is no covariance: it must be finite and Hermitian, with "
                              "both triangles filled and the channels' powers on its diagonal");
}

/* Returns whether the frame's size suits float at the job's scale. */
static bool read_frame(unpacking *job) {
    bool covariance = job->frame->kind == FRAME_COVARIANCE;
    (covariance ? read_covariance : read_snapshots)(job);
    job->out->trace = 0;
    for (int element = 0; element < job->elements; element++) {
        job->out->trace += job->out->powers[element];
    }
    double power = job->out->trace / job->elements / (covariance ? 1 : job->frame->snapshots);
    return (power >= 1 / SAFE_POWER && power <= SAFE_POWER) || sample_is_integer(job->frame->type);
}

static bool choose_scale(unpacking *job, doa_error *error) {
    double peak = 0;
    for (int element = 0; element < job->elements; element++) {
        peak = fmax(peak, samples_peak(job->frame, row_start(job, element), row_stride(job),
                                       frame_row_length(job->frame)));
        if (peak > WIDEST_SAMPLE) {
            return error_set(error, ERROR_BAD_SAMPLES,
                             "channel %zu holds a value that is NaN, infinite or above %g",
                             channel_of(job, element), WIDEST_SAMPLE);
        }
    }
    job->scale = peak > 1 / WIDEST_SAMPLE ? ldexp(1, -ilogb(peak)) : 1;
    return true;
}

bool unpack_frame(const array_plan *plan, const doa_frame *frame, int segment_length,
                  complex32 *segments, unpacked_frame *out, doa_error *error) {
    unpacking job = {plan, frame, plan->model.elements, segment_length, segments, out, .scale = 1};
    if (!read_frame(&job)) {
        if (!choose_scale(&job, error)) {
            return false;
        }
        read_frame(&job);
    }
    return frame->kind != FRAME_COVARIANCE || finish_covariance(&job, error);
}
