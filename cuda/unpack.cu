/* A thread unpacks two snapshots of one element. The powers come later and for nothing, from the
 * covariances' diagonals. */
#include "cuda/unpack.h"
#include "dsp/covariance/sample_parts.h"
#include "dsp/vector.h"

enum { UNPACK_THREADS = 256, CHECK_WARPS = 4 };

/* One element's part of one segment. */
struct row_source {
    const raw_frame *raw;
    const char *samples;
    int frame, element;
    int fill;
};

TEAM int frame_of_segment(const device_batch &work, const unpack_job &job, int segment) {
    if (job.frames == NULL) {
        return segment / job.first.staged.segments;
    }
    if (work.batch.segment_count == work.batch.frame_count) {
        return segment;
    }
    int low = 0;
    for (int high = work.batch.frame_count - 1; low < high;) {
        int middle = (low + high + 1) / 2;
        bool reached = job.frames[middle].staged.first_segment <= segment;
        low = reached ? middle : low;
        high = reached ? high : middle - 1;
    }
    return low;
}

TEAM const raw_frame *raw_of(const unpack_job &job, int frame) {
    return job.frames != NULL ? job.frames + frame : &job.first;
}

TEAM int first_segment_of(const unpack_job &job, int frame) {
    return job.frames != NULL ? job.frames[frame].staged.first_segment
                              : frame * job.first.staged.segments;
}

TEAM row_source source_of(const device_batch &work, const unpack_job &job, unsigned row) {
    row_source source;
    int segment = row / (unsigned)work.model.elements;
    source.element = row % (unsigned)work.model.elements;
    source.frame = frame_of_segment(work, job, segment);
    source.raw = raw_of(job, source.frame);
    int start = (segment - first_segment_of(job, source.frame)) * work.batch.segment_length;
    int64_t channel = job.wiring != NULL ? job.wiring[source.element].channel : source.element;
    source.samples = source.raw->samples + job.frame_stride * source.frame +
                     source.raw->channel_stride * channel + source.raw->snapshot_stride * start;
    source.fill = min(source.raw->staged.samples - start, work.batch.segment_length);
    return source;
}

/* `STORED` has a sample's size, so that one load fetches it. */
template <sample_type TYPE, typename STORED> TEAM int convert(const char *from, complex32 *out) {
    STORED stored = *(const STORED *)from;
    return (int)read_part(TYPE, (const uint8_t *)&stored, 0, 1, &out->re) +
           (int)read_part(TYPE, (const uint8_t *)&stored, 1, 1, &out->im);
}

/* Returns how many of its parts are clipped. */
TEAM int read_sample(const row_source &source, int t, complex32 *out) {
    const char *from = source.samples + source.raw->snapshot_stride * t;
    switch (source.raw->type) {
    case SAMPLE_CF64:
        return convert<SAMPLE_CF64, double2>(from, out);
    case SAMPLE_CI16:
        return convert<SAMPLE_CI16, uint32_t>(from, out);
    case SAMPLE_CI8:
        return convert<SAMPLE_CI8, uint16_t>(from, out);
    case SAMPLE_CU8:
        return convert<SAMPLE_CU8, uint16_t>(from, out);
    default:
        return convert<SAMPLE_CF32, float2>(from, out);
    }
}

TEAM double *sums_of(const device_batch &work, const unpack_job &job, const row_source &source) {
    return job.channel_sums + 2 * ((size_t)source.frame * work.model.elements + source.element);
}

TEAM double warp_sum(double value) {
    for (int step = LANES / 2; step > 0; step /= 2) {
        value += __shfl_xor_sync(WHOLE_WARP, value, step);
    }
    return value;
}

/* A warp sums a row. */
static __global__ void channel_sum_kernel(const __grid_constant__ device_batch work,
                                          const __grid_constant__ unpack_job job, unsigned rows) {
    unsigned row = blockIdx.x * crew_teams() + crew_team();
    if (row >= rows) {
        return;
    }
    row_source source = source_of(work, job, row);
    double re = 0;
    double im = 0;
    for (int t = team_lane(); t < source.fill; t += LANES) {
        complex32 value;
        read_sample(source, t, &value);
        re += value.re;
        im += value.im;
    }
    re = warp_sum(re);
    im = warp_sum(im);
    if (team_lane() < 2) {
        atomicAdd(sums_of(work, job, source) + team_lane(), team_lane() == 0 ? re : im);
    }
}

TEAM complex32 corrected(const device_batch &work, const unpack_job &job, const row_source &source,
                         complex32 value) {
    element_wiring wiring = job.wiring[source.element];
    frame_phases phases = source.raw->phases;
    if (phases.retune_hz != 0 || phases.doppler_cycles != 0) {
        wiring.correction =
            correction_for_frame(wiring.correction, wiring.delay_s, wiring.slot, phases);
    }
    complex32 mean = complex_of(0, 0);
    if (job.channel_sums != NULL) {
        const double *sums = sums_of(work, job, source);
        int count = source.raw->staged.samples;
        mean = complex_of((float)(sums[0] / count), (float)(sums[1] / count));
    }
    return corrected_sample(value, mean, job.conjugate ? -1 : 1, wiring.correction);
}

static __global__ void unpack_kernel(const __grid_constant__ device_batch work,
                                     const __grid_constant__ unpack_job job, unsigned pairs) {
    unsigned pair = blockIdx.x * UNPACK_THREADS + threadIdx.x;
    unsigned row_pairs = work.batch.segment_length / 2;
    float clipped_share = 0;
    if (pair < pairs) {
        row_source source = source_of(work, job, pair / row_pairs);
        int first = 2 * (pair % row_pairs);
        complex32 values[2] = {};
        int clipped = 0;
#pragma unroll
        for (int i = 0; i < 2; i++) {
            if (first + i < source.fill) {
                clipped += read_sample(source, first + i, &values[i]);
                values[i] =
                    job.wiring != NULL ? corrected(work, job, source, values[i]) : values[i];
            }
        }
        ((float4 *)work.batch.values)[pair] =
            make_float4(values[0].re, values[0].im, values[1].re, values[1].im);
        clipped_share = clipped / (2.0F * work.model.elements * source.raw->staged.samples);
    }
    if (job.health != NULL && __any_sync(WHOLE_WARP, clipped_share > 0)) {
        clipped_share = team_sum(clipped_share);
        if (team_lane() == 0) {
            atomicAdd(job.health + work.model.elements, (double)clipped_share);
        }
    }
}

/* A warp checks a frame. */
static __global__ void check_kernel(const __grid_constant__ device_batch work,
                                    const __grid_constant__ unpack_job job) {
    int frame = blockIdx.x * crew_teams() + crew_team();
    if (frame >= work.batch.frame_count) {
        return;
    }
    staged_frame staged = raw_of(job, frame)->staged;
    staged.first_segment = first_segment_of(job, frame);
    int elements = work.model.elements;
    size_t entries = (size_t)elements * elements;
    complex32 *partials = work.partials + staged.first_segment * entries;
    double trace = 0;
    for (int element = team_lane(); element < elements; element += LANES) {
        double power = 0;
#pragma unroll 8
        for (int segment = 0; segment < staged.segments; segment++) {
            power += partials[segment * entries + (size_t)element * (elements + 1)].re;
        }
        trace += power;
        if (job.health != NULL) {
            atomicAdd(job.health + element, power / staged.samples);
        }
    }
    if (!power_suits_float(warp_sum(trace) / elements / staged.samples, raw_of(job, frame)->type)) {
        for (size_t i = team_lane(); i < staged.segments * entries; i += LANES) {
            partials[i] = complex_of(0, 0);
        }
        staged.samples = 0; /* so that no stage reads them */
        job.left_to_host[frame] = true;
    }
    if (team_lane() == 0) {
        work.batch.frames[frame] = staged;
    }
}

void launch_unpack(const device_batch *work, const unpack_job *job) {
    unsigned rows = (unsigned)work->batch.segment_count * work->model.elements;
    unsigned pairs = rows * (work->batch.segment_length / 2);
    if (job->channel_sums != NULL) {
        channel_sum_kernel<<<blocks_for(rows, UNPACK_THREADS / LANES), UNPACK_THREADS, 0,
                             work->stream>>>(*work, *job, rows);
    }
    unpack_kernel<<<blocks_for(pairs, UNPACK_THREADS), UNPACK_THREADS, 0, work->stream>>>(
        *work, *job, pairs);
}

void launch_check(const device_batch *work, const unpack_job *job) {
    check_kernel<<<blocks_for(work->batch.frame_count, CHECK_WARPS), CHECK_WARPS * LANES, 0,
                   work->stream>>>(*work, *job);
}
