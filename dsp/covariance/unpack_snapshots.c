#include "dsp/covariance/samples.h"
#include "dsp/covariance/unpacking.h"
#include "dsp/cpu/kernels.h"

#include <string.h>

/* A large frame is shared out by elements, in parts that each take longer than a hand-over. */
enum { LEAST_SHARED_BYTES = 768 << 10, PART_BYTES = 64 << 10, MOST_INTERLEAVED_PARTS = 4 };
/* Interleaved samples are read in pieces that stay in the first-level cache. */
enum { PIECE_BYTES = 16384, SHORTEST_PIECE = 16 };

static complex32 *segment_row(const unpacking *job, int segment, int element) {
    return job->segments + ((size_t)segment * job->elements + element) * job->segment_length;
}

static int segment_fill(const unpacking *job, int segment) {
    size_t left = job->frame->snapshots - (size_t)segment * job->segment_length;
    return left < (size_t)job->segment_length ? (int)left : job->segment_length;
}

static bool changes_samples(const unpacking *job) {
    const array_settings *settings = job->plan->settings;
    return settings->remove_dc || settings->conjugate || job->corrections != NULL;
}

static void finish_row(const unpacking *job, int segment, int element, complex32 mean) {
    const array_settings *settings = job->plan->settings;
    complex32 *row = segment_row(job, segment, element);
    int fill = segment_fill(job, segment);
    if (changes_samples(job)) {
        complex32 factor = correction_of(job, element);
        float sign = settings->conjugate ? -1 : 1;
        for (int t = 0; t < fill; t++) {
            row[t] = corrected_sample(row[t], mean, sign, factor);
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
                 !changes_samples(job);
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

void read_snapshots(unpacking *job) {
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
