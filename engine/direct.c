/* A job goes in rounds. In each, the workers' estimators take a batch side by side. */
#include "engine/direct.h"

#include "engine/workers.h"

#include <sys/param.h>

/* A smaller share of samples is done sooner than another thread wakes. */
enum { LEAST_SHARE_BYTES = 64 << 10, LEAST_SHARE_FRAMES = 16 };
/* Bounds the copies of samples that a batch may need. */
enum { MOST_SHARE_BYTES = 32 << 20 };

struct direct {
    engine *core;
    helpers *threads;
    const direct_job *job;
    size_t first, share; /* of the round, and of each of its batches */
    work_buffer rooms[];
};

direct *direct_create(engine *core) {
    direct *self = calloc(1, sizeof *self + sizeof(work_buffer) * core->worker_count);
    if (self == NULL) {
        return NULL;
    }
    self->core = core;
    self->threads = helpers_create(core->worker_count - 1);
    if (self->threads == NULL) {
        free(self);
        return NULL;
    }
    return self;
}

void direct_destroy(direct *self) {
    if (self == NULL) {
        return;
    }
    helpers_destroy(self->threads);
    for (size_t i = 0; i < self->core->worker_count; i++) {
        free(self->rooms[i].data);
    }
    free(self);
}

static size_t first_of(const direct *self, int part) {
    return self->first + self->share * part;
}

static size_t count_of(const direct *self, int part) {
    return MIN(self->share, self->job->count - first_of(self, part));
}

static void execute_part(void *context, int part) {
    direct *self = context;
    worker *hand = &self->core->workers[part];
    self->job->fill(self->job->context, first_of(self, part), hand->answers, count_of(self, part),
                    &self->rooms[part]);
    estimator_admit(hand->estimator, hand->answers, count_of(self, part));
    estimator_execute(hand->estimator, &hand->fault);
}

static size_t share_for(const direct *self, size_t workers) {
    const direct_job *job = self->job;
    size_t least = MIN(LEAST_SHARE_BYTES / job->frame_bytes, LEAST_SHARE_FRAMES);
    size_t most = MIN(MOST_SHARE_BYTES / job->frame_bytes, self->core->ops->batch_frames);
    return MAX(1, MIN(MAX(howmany(job->count - self->first, workers), least), most));
}

bool direct_execute(direct *self, const direct_job *job, doa_error *error) {
    engine *core = self->core;
    work_sharing sharing = helpers_sharing(self->threads);
    bool alone = sharing.share == NULL || array_averages(core->arrays.arrays);
    size_t workers = alone ? 1 : core->worker_count;
    self->job = job;
    for (self->first = 0; self->first < job->count && core->fault.code == ERROR_NONE;) {
        self->share = share_for(self, workers);
        int parts = (int)MIN(workers, howmany(job->count - self->first, self->share));
        if (parts == 1) {
            execute_part(self, 0);
        } else {
            sharing.share(sharing.context, execute_part, self, parts);
        }
        for (int part = 0; part < parts; part++) {
            worker *hand = &core->workers[part];
            if (hand->fault.code != ERROR_NONE) {
                core->fault = hand->fault;
            }
            estimator_number(hand->estimator);
            job->deliver(job->context, first_of(self, part), hand->answers, count_of(self, part));
        }
        self->first = first_of(self, parts);
    }
    if (core->fault.code != ERROR_NONE) {
        *error = core->fault;
    }
    return core->fault.code == ERROR_NONE;
}
