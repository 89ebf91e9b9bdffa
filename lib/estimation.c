#include "lib/estimation.h"

#include "core/clock.h"
#include "engine/block.h"
#include "lib/frames.h"
#include "lib/results.h"

typedef struct {
    engine *core;
    direct *runner;
    const config_array *array;
    frame_list frames;
    doad_results *results;
    int64_t began_ns;
    size_t first;            /* of the frames that the host is working on */
    work_buffer left_frames; /* the numbers of those that a GPU has left to it */
    size_t left_count;
    work_buffer downloaded;
    doa_error failure; /* of the whole call */
} estimation;

static void describe(const estimation *call, size_t frame, doa_answer *answer) {
    answer->frame = frames_at(&call->frames, frame);
    answer->frame.array_id = call->array->id;
    answer->has_header = true;
    answer->arrival_ns = call->began_ns;
    answer->error.code = ERROR_NONE;
}

static void fill(void *context, size_t first, doa_answer *batch, size_t count, work_buffer *room) {
    const estimation *call = context;
    const frame_list *frames = &call->frames;
    size_t bytes = frame_payload_bytes(&frames->shape);
    bool fits = frames->packed || work_reserve(room, bytes * count);
    for (size_t i = 0; i < count; i++) {
        doa_answer *answer = &batch[i];
        describe(call, call->first + first + i, answer);
        if (!fits) {
            error_no_memory(&answer->error);
        } else if (!frames->packed) {
            answer->frame.samples = (char *)room->data + bytes * i;
            frames_copy(frames, call->first + first + i, (char *)room->data + bytes * i);
        }
    }
}

/* What all frames of a call share cannot be the fault of one. */
static bool fails_the_call(const estimation *call, doa_error_code code) {
    bool of_labels =
        code == ERROR_BAD_FREQUENCY || code == ERROR_BAD_HEADER || code == ERROR_BAD_EXTENSION;
    return code != ERROR_NONE && code != ERROR_BAD_SAMPLES &&
           !(of_labels && call->frames.given->label_count > 1);
}

static void deliver(void *context, size_t first, const doa_answer *batch, size_t count) {
    estimation *call = context;
    (void)first;
    for (size_t i = 0; i < count && call->failure.code == ERROR_NONE; i++) {
        if (fails_the_call(call, batch[i].error.code)) {
            call->failure = batch[i].error;
        }
    }
    if (call->failure.code == ERROR_NONE && !results_add(call->results, batch, count)) {
        error_no_memory(&call->failure);
    }
}

static bool run_from_host(estimation *call, size_t first, size_t count) {
    direct_job job = {count, frame_payload_bytes(&call->frames.shape), fill, deliver, call};
    call->first = first;
    return direct_execute(call->runner, &job, &call->failure) && call->failure.code == ERROR_NONE;
}

/* Copies all the bytes that these frames span, so that they keep their strides. */
static bool download(estimation *call, size_t first, size_t count) {
    const doad_frames *given = call->frames.given;
    int64_t from, to;
    frames_span(&call->frames, first, count, &from, &to);
    if (!work_reserve(&call->downloaded, to - from)) {
        return error_no_memory(&call->failure);
    }
    call->frames.samples = (char *)call->downloaded.data - from;
    return block_download(call->core, call->downloaded.data, (const char *)given->samples + from,
                          to - from, given->stream, &call->failure);
}

static bool deliver_found(void *context, const doa_answer *first, batch_findings found,
                          const array_model *model, int count, const bool *left_to_host) {
    estimation *call = context;
    size_t before = doad_results_frames(call->results);
    for (const bool *left = left_to_host;
         (left = memchr(left, true, left_to_host + count - left)) != NULL; left++) {
        if (!work_reserve(&call->left_frames, sizeof(size_t) * (call->left_count + 1))) {
            return false;
        }
        ((size_t *)call->left_frames.data)[call->left_count++] = before + (left - left_to_host);
    }
    return results_add_found(call->results, first, found, model, count);
}

static bool answer_left_frames(estimation *call) {
    const size_t *left = call->left_frames.data;
    size_t frames = call->frames.given->count;
    int64_t from, to;
    frames_span(&call->frames, 0, 1, &from, &to);
    bool interwoven = to - from > llabs(call->frames.strides[0]);
    bool done = call->left_count == 0 || !interwoven || download(call, 0, frames);
    for (size_t i = 0, run; done && i < call->left_count; i += run) {
        for (run = 1; i + run < call->left_count && left[i + run] == left[i] + run;) {
            run++;
        }
        results_seek(call->results, left[i]);
        done = (interwoven || download(call, left[i], run)) && run_from_host(call, left[i], run);
    }
    results_seek(call->results, frames);
    return done;
}

static bool run_from_device(estimation *call) {
    const doad_frames *given = call->frames.given;
    block_job job = {
        .count = given->count, .stream = given->stream, .deliver = deliver_found, .context = call};
    memcpy(job.strides, call->frames.strides, sizeof job.strides);
    describe(call, 0, &job.first);
    if (!block_check_memory(call->core, given->samples, &call->failure)) {
        return false;
    }
    if (given->label_count > 1 || !block_suits(call->core, &job)) {
        return download(call, 0, given->count) && run_from_host(call, 0, given->count);
    }
    return block_execute(call->core, &job, &call->failure) && answer_left_frames(call);
}

static bool begin_results(const estimation *call, size_t frames) {
    return results_begin(call->results, call->array->name,
                         (uint32_t)result_sources(&call->array->settings), frames);
}

bool estimation_execute(engine *core, direct *runner, const config_array *array,
                        const doad_frames *frames, doad_results *results, doa_error *error) {
    estimation call = {core, runner, array, .results = results, .began_ns = monotonic_ns()};
    bool done = frames_open(&call.frames, frames, &call.failure) &&
                frames_have_samples(&call.frames, &call.failure) &&
                (begin_results(&call, frames->count) || error_no_memory(&call.failure)) &&
                (frames->on_gpu && frames->count > 0 ? run_from_device(&call)
                                                     : run_from_host(&call, 0, frames->count));
    free(call.left_frames.data);
    free(call.downloaded.data);
    if (!done) {
        begin_results(&call, 0);
        *error = call.failure;
    }
    return done;
}
