#include "core/clock.h"
#include "core/sort.h"
#include "ctl/workload.h"
#include "engine/from_config.h"

#include <semaphore.h>
#include <stdlib.h>

enum { MAX_DELAYS = 1 << 20, MIN_DELAYS = 3 };

static const double LEAST_RIGHT_SHARE = 0.9, WARM_UP_SHARE = 0.2;

/* One run of the engine. `take` and `deliver` share no field that changes, but for `turn`. */
typedef struct {
    const workload *load;
    int64_t until_ns;
    size_t least_frames, taken;

    size_t delivered, right;
    doa_error rejection;

    sem_t turn; /* lets one frame in at a time */
    float *delays_us;
} trial;

static bool is_over(const trial *self) {
    return self->taken >= self->least_frames && monotonic_ns() >= self->until_ns;
}

static size_t hand_out(trial *self, doa_answer *answer) {
    answer->frame = self->load->frames[self->taken++ % self->load->count];
    answer->has_header = true;
    answer->error.code = ERROR_NONE;
    return frame_payload_bytes(&answer->frame);
}

static size_t take_batch(void *context, doa_answer *batch, engine_room room) {
    if (is_over(context))
        return 0;
    size_t count = 0;
    for (size_t bytes = 0; count < room.frames && bytes < room.bytes;)
        bytes += hand_out(context, &batch[count++]);
    return count;
}

static void count_batch(void *context, const doa_answer *batch, size_t count) {
    trial *self = context;
    self->delivered += count;
    for (size_t i = 0; i < count; i++)
        if (batch[i].error.code != ERROR_NONE)
            self->rejection = batch[i].error;
}

static void check_batch(void *context, const doa_answer *batch, size_t count) {
    trial *self = context;
    count_batch(self, batch, count);
    for (size_t i = 0; i < count && self->rejection.code == ERROR_NONE; i++)
        self->right += workload_check(self->load, &batch[i]);
}

static size_t take_single(void *context, doa_answer *batch, engine_room room) {
    trial *self = context;
    (void)room;
    while (sem_wait(&self->turn) != 0)
        continue;
    if (is_over(self) || self->taken == MAX_DELAYS)
        return 0;
    hand_out(self, batch);
    batch->arrival_ns = monotonic_ns();
    return 1;
}

static void time_single(void *context, const doa_answer *batch, size_t count) {
    trial *self = context;
    self->delays_us[self->delivered] = (float)(monotonic_ns() - batch->arrival_ns) / 1000;
    count_batch(self, batch, count);
    sem_post(&self->turn);
}

static bool run_trial(engine *solver, trial *self, engine_port port, double seconds,
                      doa_error *error) {
    port.context = self;
    self->until_ns = monotonic_ns() + (int64_t)(1e9 * seconds);
    if (!engine_start(solver, &port, error) || !engine_join(solver, error))
        return false;
    *error = self->rejection;
    return error->code == ERROR_NONE;
}

typedef struct {
    double right_share, resident_us, host_us, single_us;
} figures;

static bool check_answers(engine *solver, const workload *load, figures *out, doa_error *error) {
    trial self = {.load = load, .least_frames = load->count};
    if (!run_trial(solver, &self, (engine_port){.take = take_batch, .deliver = check_batch}, 0,
                   error))
        return false;
    out->right_share = (double)self.right / (double)self.delivered;
    return out->right_share >= LEAST_RIGHT_SHARE ||
           error_set(error, ERROR_SYSTEM,
                     "only %zu of %zu answers are right, so nothing is timed; can this array "
                     "resolve %zu sources within its scan in %u snapshots?",
                     self.right, self.delivered, load->sources, load->frames->snapshots);
}

static bool time_host(engine *solver, const workload *load, double seconds, double *us,
                      doa_error *error) {
    trial self = {.load = load, .least_frames = 1};
    int64_t start_ns = monotonic_ns();
    bool ran = run_trial(solver, &self, (engine_port){.take = take_batch, .deliver = count_batch},
                         seconds, error);
    *us = (double)(monotonic_ns() - start_ns) / 1000 / (double)self.delivered;
    return ran;
}

static bool time_singles(engine *solver, const workload *load, double seconds, double *us,
                         doa_error *error) {
    trial self = {.load = load, .least_frames = MIN_DELAYS};
    self.delays_us = calloc(MAX_DELAYS, sizeof *self.delays_us);
    if (!self.delays_us)
        return error_no_memory(error);
    sem_init(&self.turn, 0, 1);
    bool ran = run_trial(solver, &self, (engine_port){.take = take_single, .deliver = time_single},
                         seconds, error);
    sort_floats(self.delays_us, self.delivered);
    *us = self.delays_us[self.delivered / 2];
    sem_destroy(&self.turn);
    free(self.delays_us);
    return ran;
}

static bool time_all(engine *solver, const workload *load, double seconds, figures *out,
                     doa_error *error) {
    return engine_time_resident(solver, load->frames, load->count, seconds, &out->resident_us,
                                error) &&
           time_host(solver, load, seconds, &out->host_us, error) &&
           time_singles(solver, load, seconds, &out->single_us, error);
}

static bool measure(engine *solver, const workload *load, const job *task, doa_error *error) {
    double seconds = given_or(task->asked.seconds, 1);
    figures found;
    if (!check_answers(solver, load, &found, error) ||
        !time_all(solver, load, WARM_UP_SHARE * seconds, &found, error) ||
        !time_all(solver, load, seconds, &found, error))
        return false;
    printf("{\"backend\": \"%s\", \"threads\": %u, \"elements\": %u, \"snapshots\": %u, "
           "\"sources\": %zu, \"frames\": %zu, \"right_share\": %.4f, \"resident_us\": %.4f, "
           "\"host_us\": %.4f, \"single_us\": %.2f}\n",
           engine_backend_name(solver), task->config->threads, load->array->elements,
           load->frames->snapshots, load->sources, load->count, found.right_share,
           found.resident_us, found.host_us, found.single_us);
    return true;
}

bool run_bench(const job *task, doa_error *error) {
    engine *solver = engine_from_config(task->config, error);
    if (!solver)
        return false;
    workload load;
    bool measured = workload_make(&load, task, engine_batch_room(solver), error) &&
                    measure(solver, &load, task, error);
    workload_release(&load);
    engine_destroy(solver);
    return measured;
}
