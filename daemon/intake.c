#include "daemon/intake.h"

#include "core/clock.h"
#include "daemon/backlog.h"
#include "daemon/budget.h"
#include "daemon/events.h"
#include "daemon/inputs.h"
#include "daemon/pace.h"
#include "daemon/units.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* How often a waiting thread looks up, and how much silence a stop takes for the end. */
enum { POLL_MS = 50 };
/* A frame waits up to max_age_ms, so its batch may add only a part of that. */
enum { BATCHES_PER_MAX_AGE = 4 };
/* Workers copy their samples as complex floats, which takes up to four times the room. */
enum { UNPACKED_BYTES = 160 << 20 };

struct intake {
    tally *counts;
    inputs *sources;
    bool drops;
    int64_t max_age_ns;
    pace pacing;
    budget unpacked; /* by the batches that are out */

    pthread_mutex_t lock; /* of `waiting` and `exhausted` */
    pthread_cond_t changed;
    backlog waiting;
    bool exhausted; /* a stop has read its last message */

    pthread_t reader;
    atomic_bool reader_wanted, paused, abandoned;
    _Atomic int64_t stop_reading_ns;
    atomic_size_t holds; /* one for each batch that is out, and one until the run ends */
};

static bool is_stopping(const intake *self) {
    return self->stop_reading_ns != NEVER;
}

/* Neither a pause nor a stop cuts a multipart message. */
static bool may_read(intake *self, bool wanted) {
    if (inputs_mid_message(self->sources))
        return true;
    self->exhausted |= is_stopping(self) && monotonic_ns() >= self->stop_reading_ns;
    return wanted && !self->exhausted;
}

static void await_message(intake *self) {
    bool stopping = is_stopping(self);
    pthread_mutex_unlock(&self->lock);
    bool quiet = !inputs_poll(self->sources, POLL_MS);
    pthread_mutex_lock(&self->lock);
    self->exhausted |= quiet && stopping;
}

static void drop_oldest(intake *self) {
    size_t frames = backlog_drop_oldest(&self->waiting);
    self->counts->received += frames;
    self->counts->dropped += frames;
}

static void drop_arrived_before(intake *self, int64_t time_ns) {
    while (self->waiting.oldest && self->waiting.oldest->arrival_ns < time_ns)
        drop_oldest(self);
}

static void push_dropping(intake *self, received_part *part) {
    while (self->waiting.oldest && parcel_pool_is_full(self->waiting.pool))
        drop_oldest(self);
    bool has_room = !parcel_pool_is_full(self->waiting.pool);
    backlog_push(&self->waiting, part);
    if (!has_room)
        drop_oldest(self);
}

static void *read_ahead(void *argument) {
    intake *self = argument;
    pthread_mutex_lock(&self->lock);
    while (may_read(self, self->reader_wanted)) {
        await_message(self);
        received_part part;
        if (inputs_receive(self->sources, &part))
            push_dropping(self, &part);
        drop_arrived_before(self, monotonic_ns() - self->max_age_ns);
        pthread_cond_signal(&self->changed);
    }
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static bool read_now(intake *self) {
    received_part part;
    if (self->drops || !may_read(self, !self->paused) || parcel_pool_is_full(self->waiting.pool) ||
        !inputs_receive(self->sources, &part))
        return false;
    backlog_push(&self->waiting, &part);
    return true;
}

/* A batch holds a parcel once for each run of frames from it. */
static bool starts_run(const doa_answer *batch, size_t i) {
    return i == 0 || batch[i].owner != batch[i - 1].owner;
}

static size_t fill(intake *self, doa_answer *batch, engine_room room) {
    size_t count = 0, bytes = 0;
    while (count < room.frames && bytes < room.bytes) {
        if (backlog_next(&self->waiting, &batch[count])) {
            if (starts_run(batch, count))
                ((parcel *)batch[count].owner)->holders++;
            bytes += frame_payload_bytes(&batch[count++].frame);
        } else if (!read_now(self)) {
            break;
        }
    }
    return count;
}

static bool is_finished(const intake *self) {
    return self->exhausted && !self->waiting.oldest && !inputs_mid_message(self->sources);
}

static size_t take_blocking(intake *self, doa_answer *batch, engine_room room) {
    size_t count = 0;
    while (count == 0 && !is_finished(self) &&
           (!self->paused || inputs_mid_message(self->sources))) {
        if (self->waiting.oldest) {
            inputs_poll(self->sources, 0);
        } else {
            parcel_pool_wait(self->waiting.pool);
            await_message(self);
        }
        if (self->abandoned)
            drop_arrived_before(self, NEVER);
        count = fill(self, batch, room);
    }
    return count;
}

static size_t take_fresh(intake *self, doa_answer *batch, engine_room room) {
    size_t fitting = self->pacing.frames;
    room.frames = fitting < room.frames ? fitting : room.frames;
    while (!self->paused) {
        drop_arrived_before(self, self->abandoned ? NEVER : monotonic_ns() - self->max_age_ns);
        size_t count = fill(self, batch, room);
        if (count > 0) {
            pace_begin_batch(&self->pacing);
            return count;
        }
        if (is_finished(self))
            break;
        pthread_cond_wait(&self->changed, &self->lock);
    }
    return 0;
}

static void let_go(intake *self) {
    if (--self->holds == 0)
        events_post(EVENT_DRAINED);
}

static size_t unpacked_bytes(const doa_answer *batch, size_t count) {
    size_t values = 0;
    for (size_t i = 0; i < count; i++)
        values += (size_t)batch[i].frame.channels * frame_row_length(&batch[i].frame);
    return values * sample_bytes(SAMPLE_CF32);
}

size_t intake_take(intake *self, doa_answer *batch, engine_room room) {
    while (budget_is_spent(&self->unpacked))
        budget_wait(&self->unpacked);
    pthread_mutex_lock(&self->lock);
    size_t count = self->drops ? take_fresh(self, batch, room) : take_blocking(self, batch, room);
    pthread_mutex_unlock(&self->lock);
    budget_spend(&self->unpacked, unpacked_bytes(batch, count));
    self->counts->received += count;
    if (count > 0)
        self->holds++;
    else
        let_go(self);
    return count;
}

void intake_release(intake *self, const doa_answer *batch, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (starts_run(batch, i))
            parcel_release(self->waiting.pool, batch[i].owner);
    budget_refund(&self->unpacked, unpacked_bytes(batch, count));
    if (self->drops)
        pace_end_batch(&self->pacing, count);
    let_go(self);
}

bool intake_begin_run(intake *self, doa_error *error) {
    self->paused = false;
    self->holds = 1;
    self->pacing = (pace){.target_ns = self->max_age_ns / BATCHES_PER_MAX_AGE, .frames = 1};
    self->reader_wanted = self->drops;
    errno = self->drops ? pthread_create(&self->reader, NULL, read_ahead, self) : 0;
    if (errno == 0)
        return true;
    self->reader_wanted = false;
    return error_set(error, ERROR_SYSTEM, "cannot start a thread: %m");
}

bool intake_end_run(intake *self) {
    if (atomic_exchange(&self->reader_wanted, false))
        pthread_join(self->reader, NULL);
    return is_finished(self);
}

void intake_pause(intake *self) {
    self->paused = true;
}

void intake_stop(intake *self, int grace_ms) {
    self->stop_reading_ns = monotonic_ns() + grace_ms * NS_PER_MS;
}

void intake_abandon(intake *self) {
    self->abandoned = true;
}

bool intake_attach(intake *self, const doa_config *config, net_socket *const *opened,
                   doa_error *error) {
    self->drops = config->overload == OVERLOAD_DROP_OLDEST;
    self->max_age_ns = config->max_age_ms * NS_PER_MS;
    return inputs_attach(self->sources, config, opened, error);
}

void intake_salvage(intake *self, size_t input_index) {
    received_part part;
    while (!parcel_pool_is_full(self->waiting.pool) &&
           inputs_receive_from(self->sources, input_index, &part))
        backlog_push(&self->waiting, &part);
    /* Or the next sender's message would pass for the rest of this one. */
    if (self->waiting.newest)
        self->waiting.newest->part.more_parts = false;
}

intake *intake_create(tally *counts, doa_error *error) {
    intake *self = malloc(sizeof *self);
    if (self)
        *self = (intake){.counts = counts,
                         .unpacked = BUDGET_OF(UNPACKED_BYTES),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER,
                         .waiting.pool = parcel_pool_create(),
                         .stop_reading_ns = NEVER};
    if (self && self->waiting.pool && (self->sources = inputs_create(self->waiting.pool)))
        return self;
    intake_destroy(self);
    error_no_memory(error);
    return NULL;
}

void intake_destroy(intake *self) {
    if (!self)
        return;
    drop_arrived_before(self, NEVER);
    parcel_pool_destroy(self->waiting.pool);
    inputs_destroy(self->sources);
    free(self);
}
