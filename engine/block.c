/* The frames go in shares, each on another worker's stream. So the findings of one reach the host
 * while the kernels of the next run. */
#include "engine/block.h"

#include "dsp/covariance/staging.h"
#include "engine/workers.h"

#include <assert.h>
#include <sys/param.h>

enum {
    LEAST_SHARE_BYTES = 8 << 20, /* of unpacked samples; less is not worth its launches */
    MOST_SHARE_BYTES = 256 << 20,
    MOST_SHARE_FRAMES = 8192,
    MOST_STREAMS = 4,
};

typedef struct {
    engine *core;
    const block_job *job;
    raw_frame first;
    frame_batch one; /* the shape of a batch of one frame */
    size_t share, streams;
    frame_batch batches[MOST_STREAMS];
} block_run;

bool block_suits(const engine *core, const block_job *job) {
    const doa_frame *frame = &job->first.frame;
    uintptr_t bits = (uintptr_t)frame->samples | (uintptr_t)job->strides[0] |
                     (uintptr_t)job->strides[1] | (uintptr_t)job->strides[2];
    const array_plan *plan = core->arrays.arrays->plan;
    doa_pose pose = frame_stated(frame).pose;
    /* Tracks and poses are worked out on each frame's whole answer. */
    bool situated =
        plan->settings->tracking.enabled || pose_is_tilted(pose) || !isnan(pose.heading_deg);
    return staging_suits_device(plan, frame) && bits % sample_bytes(frame->type) == 0 && !situated;
}

static size_t share_for(const block_run *run) {
    const array_model *model = &run->core->arrays.arrays->plan->model;
    size_t bytes = sizeof(complex32) * batch_values(&run->one, model);
    size_t most =
        MIN(MOST_SHARE_BYTES / bytes,
            run->core->ops->working_bytes / staging_working_bytes(model, run->one.most_cells));
    size_t even = MAX(howmany(run->job->count, run->streams), LEAST_SHARE_BYTES / bytes);
    return MAX(1, MIN(MIN(even, most), MOST_SHARE_FRAMES));
}

static size_t stream_of(const block_run *run, size_t share) {
    assert(run->streams > 0);
    return share % run->streams;
}

static backend *backend_of(const block_run *run, size_t share) {
    return estimator_backend(run->core->workers[stream_of(run, share)].estimator);
}

static bool start_share(block_run *run, size_t share, doa_error *error) {
    size_t first = share * run->share;
    frame_batch *batch = &run->batches[stream_of(run, share)];
    *batch = run->one;
    batch->frame_count = (int)MIN(run->share, run->job->count - first);
    batch->segment_count *= batch->frame_count;
    raw_frame frame = run->first;
    frame.samples += run->job->strides[0] * (int64_t)first;
    raw_batch raw = {&frame, true, run->job->strides[0], run->job->stream};
    return run->core->ops->device->start(backend_of(run, share), run->core->arrays.arrays->plan,
                                         batch, &raw, error);
}

static bool finish_share(block_run *run, size_t share, doa_error *error) {
    const block_job *job = run->job;
    const frame_batch *batch = &run->batches[stream_of(run, share)];
    batch_findings found;
    raw_report report;
    return run->core->ops->device->finish(backend_of(run, share), batch, &found, &report, error) &&
           (job->deliver(job->context, &job->first, found, &run->core->arrays.arrays->plan->model,
                         batch->frame_count, report.left_to_host) ||
            error_no_memory(error));
}

/* After a failure it still waits for what it started, which reads the caller's memory. */
static bool run_shares(block_run *run, doa_error *error) {
    size_t shares = howmany(run->job->count, run->share);
    size_t started = 0;
    doa_error later;
    bool healthy = true;
    for (size_t finished = 0; finished < (healthy ? shares : started); finished++) {
        while (healthy && started < MIN(shares, finished + run->streams)) {
            healthy = start_share(run, started, error);
            started += healthy;
        }
        if (finished < started) {
            healthy = finish_share(run, finished, healthy ? error : &later) && healthy;
        }
    }
    return healthy;
}

bool block_execute(engine *core, block_job *job, doa_error *error) {
    array_state *array = core->arrays.arrays;
    doa_answer *first = &job->first;
    admission admitted;
    estimator_admit(core->workers->estimator, first, 1);
    if (first->error.code != ERROR_NONE || core->fault.code != ERROR_NONE) {
        *error = first->error.code != ERROR_NONE ? first->error : core->fault;
        return false;
    }
    staging_admit(array->plan, &first->frame, &admitted, error);
    first->result = (doa_result){0};
    first->index = atomic_fetch_add(&array->answers, job->count);

    block_run run = {core, job, .streams = MIN(core->worker_count, MOST_STREAMS)};
    staging_shape_alone(&run.one, array->plan, &first->frame, &admitted);
    run.first = staging_describe(&run.one, 0, array->plan, &first->frame, &admitted);
    run.first.channel_stride = job->strides[1];
    run.first.snapshot_stride = job->strides[2];
    run.share = share_for(&run);
    bool done = run_shares(&run, error);
    if (!done && error->code != ERROR_NO_MEMORY) {
        core->fault = *error;
    }
    return done;
}

bool block_check_memory(engine *core, const void *samples, doa_error *error) {
    if (core->ops->device == NULL) {
        return error_set(error, ERROR_BAD_CONFIG,
                         "the frames are on a GPU, and this finder runs on %s", core->reason);
    }
    return core->ops->device->owns(estimator_backend(core->workers->estimator), samples, error);
}

bool block_download(engine *core, void *to, const void *from, size_t bytes, void *stream,
                    doa_error *error) {
    return core->ops->device->download(estimator_backend(core->workers->estimator), to, from, bytes,
                                       stream, error);
}
