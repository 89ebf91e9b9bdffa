#include "daemon/intake.h"

#include "core/clock.h"
#include "daemon/ending.h"
#include "daemon/events.h"
#include "daemon/inputs.h"
#include "daemon/shares.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

/* How often a waiting thread looks up. */
enum { POLL_MS = 50 };
/* A frame waits up to max_age_ms, so its batch may add only a part of that. */
enum { BATCHES_PER_MAX_AGE = 4 };
/* Looking at every lane's age after each message would be slow with many arrays. */
enum { SWEEP_PERIOD_US = 500 };

struct intake {
    tally *counts;
    parcel_pool *pool;
    inputs *sources;
    bool drops;
    int64_t max_age_ns;
    shares workers;

    pthread_mutex_t lock; /* of the next group */
    pthread_cond_t changed;
    lanes *waiting;
    int64_t swept_ns;
    ending stop;
    bool exhausted; /* a stop has read its last message */
    bool overdue;   /* its time ran out first */
    uint64_t overdue_frames;

    pthread_t reader;
    atomic_bool reader_wanted, paused, reads_on;
    _Atomic int64_t stop_deadline_ns;
    atomic_size_t holds; /* one for each batch that is out, and one until the run ends */
    atomic_size_t releases;
    atomic_bool awaits_release;
};

static void count_dropped(intake *self, size_t frames) {
    if (frames > 0) {
        self->counts->received += frames;
        self->counts->dropped += frames;
    }
}

static void mind_deadline(intake *self) {
    if (self->stop_deadline_ns == NEVER || monotonic_ns() < self->stop_deadline_ns) {
        return;
    }
    self->overdue |= !self->exhausted;
    self->exhausted = true;
    size_t frames = lanes_drop_arrived_before(self->waiting, NEVER);
    self->overdue_frames += frames;
    count_dropped(self, frames);
}

/* Neither a pause nor a stop cuts a multipart message. */
static bool may_read(intake *self, bool wanted) {
    self->exhausted |= !self->reads_on;
    return inputs_mid_message(self->sources) || (wanted && !self->exhausted);
}

static void await_message(intake *self, int timeout_ms) {
    bool is_ending = self->stop_deadline_ns != NEVER && inputs_are_empty(self->sources);
    int64_t start_ns = is_ending ? monotonic_ns() : 0;
    pthread_mutex_unlock(&self->lock);
    bool came = inputs_poll(self->sources, timeout_ms);
    pthread_mutex_lock(&self->lock);
    self->exhausted |= is_ending && ending_note_wait(&self->stop, monotonic_ns() - start_ns, came);
}

static void drop_stale(intake *self) {
    int64_t now_ns = monotonic_ns();
    if (now_ns - self->swept_ns >= SWEEP_PERIOD_US * NS_PER_US) {
        self->swept_ns = now_ns;
        count_dropped(self, lanes_drop_arrived_before(self->waiting, now_ns - self->max_age_ns));
    }
}

static void push_dropping(intake *self, received_part *part) {
    while (!lanes_are_empty(self->waiting) && parcel_pool_is_full(self->pool)) {
        count_dropped(self, lanes_drop_from_fullest(self->waiting));
    }
    bool has_room = parcel_pool_has_room(self->pool, part->input);
    lanes_push(self->waiting, part);
    if (!has_room) {
        count_dropped(self, lanes_drop_arrived_before(self->waiting, NEVER));
    }
}

static void *read_ahead(void *argument) {
    intake *self = argument;
    pthread_mutex_lock(&self->lock);
    while (may_read(self, self->reader_wanted)) {
        await_message(self, POLL_MS);
        received_part part;
        if (inputs_receive(self->sources, &part)) {
            push_dropping(self, &part);
        }
        drop_stale(self);
        mind_deadline(self);
        pthread_cond_signal(&self->changed);
    }
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static bool read_now(intake *self) {
    received_part part;
    if (self->drops || !may_read(self, !self->paused) || !inputs_receive(self->sources, &part)) {
        return false;
    }
    lanes_push(self->waiting, &part);
    return true;
}

static size_t fill_from(intake *self, uint32_t lane, doa_answer *batch, engine_room room) {
    size_t most = MIN(room.frames, shares_batch_frames(&self->workers, lane));
    size_t count = 0, bytes = 0;
    while (count < most && bytes < room.bytes) {
        if (lanes_read(self->waiting, lane, count > 0 ? batch[count - 1].owner : NULL,
                       &batch[count])) {
            bytes += frame_payload_bytes(&batch[count++].frame);
        } else if (lanes_are_several(self->waiting) || !read_now(self)) {
            break;
        }
    }
    lanes_end_turn(self->waiting, lane);
    return count;
}

/* A lane that holds only poses gives no frame. */
static size_t fill(intake *self, doa_answer *batch, engine_room room) {
    size_t count = 0;
    for (uint32_t lane;
         count == 0 && (lane = shares_choose(&self->workers, self->waiting)) != NO_LANE;) {
        count = fill_from(self, lane, batch, room);
    }
    return count;
}

static bool is_finished(const intake *self) {
    return self->exhausted && lanes_are_empty(self->waiting) && !inputs_mid_message(self->sources);
}

/* Asks to be woken by the next release. False where one has come since there were `seen`. */
static bool ask_for_release(intake *self, size_t seen) {
    self->awaits_release = true;
    return self->releases == seen;
}

/* Returns whether the inputs are to be read. */
static bool await_work(intake *self) {
    size_t seen = self->releases;
    bool used_up = shares_are_used_up(&self->workers);
    /* Only with several arrays can a later message overtake those that wait. */
    bool reads = may_read(self, !self->paused) && (!used_up || lanes_are_several(self->waiting));
    bool idle = shares_choose(&self->workers, self->waiting) == NO_LANE;
    if (idle && (used_up || parcel_pool_is_full(self->pool))) {
        idle = ask_for_release(self, seen);
    }
    if (reads) {
        await_message(self, idle ? POLL_MS : 0);
    } else if (idle && !is_finished(self)) {
        inputs_sleep(self->sources, POLL_MS);
    }
    return reads;
}

static size_t take_blocking(intake *self, doa_answer *batch, engine_room room) {
    size_t count = 0;
    while (count == 0 && !is_finished(self) &&
           (!self->paused || inputs_mid_message(self->sources))) {
        bool reads = await_work(self);
        size_t parts =
            lanes_are_several(self->waiting) ? room.frames : lanes_are_empty(self->waiting);
        while (reads && parts > 0 && read_now(self)) {
            parts--;
        }
        mind_deadline(self);
        count = fill(self, batch, room);
    }
    return count;
}

static size_t take_fresh(intake *self, doa_answer *batch, engine_room room) {
    while (!self->paused) {
        size_t seen = self->releases;
        drop_stale(self);
        mind_deadline(self);
        size_t count = fill(self, batch, room);
        if (count > 0 || is_finished(self)) {
            return count;
        }
        if (lanes_are_empty(self->waiting) || ask_for_release(self, seen)) {
            pthread_cond_wait(&self->changed, &self->lock);
        }
    }
    return 0;
}

static void let_go(intake *self) {
    if (--self->holds == 0) {
        events_post(EVENT_DRAINED);
    }
}

size_t intake_take(intake *self, doa_answer *batch, engine_room room) {
    pthread_mutex_lock(&self->lock);
    size_t count = self->drops ? take_fresh(self, batch, room) : take_blocking(self, batch, room);
    pthread_mutex_unlock(&self->lock);
    if (count == 0) {
        let_go(self);
        return 0;
    }
    shares_begin_batch(&self->workers, batch, count);
    self->counts->received += count;
    self->holds++;
    return count;
}

static void wake_taker(intake *self) {
    if (!self->drops) {
        inputs_wake(self->sources);
        return;
    }
    pthread_mutex_lock(&self->lock);
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void intake_release(intake *self, const doa_answer *batch, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || batch[i].owner != batch[i - 1].owner) {
            parcel_release(self->pool, batch[i].owner);
        }
    }
    shares_end_batch(&self->workers, batch, count);
    self->releases++;
    if (self->awaits_release && atomic_exchange(&self->awaits_release, false)) {
        wake_taker(self);
    }
    let_go(self);
}

bool intake_begin_run(intake *self, const engine *solver, doa_error *error) {
    self->paused = false;
    self->holds = 1;
    lanes_attach(self->waiting, solver);
    shares_reset(&self->workers, solver,
                 self->drops ? self->max_age_ns / BATCHES_PER_MAX_AGE : NEVER);
    self->reader_wanted = self->drops;
    errno = self->drops ? pthread_create(&self->reader, NULL, read_ahead, self) : 0;
    if (errno == 0) {
        return true;
    }
    self->reader_wanted = false;
    return error_set(error, ERROR_SYSTEM, "cannot start a thread: %m");
}

bool intake_end_run(intake *self) {
    if (atomic_exchange(&self->reader_wanted, false)) {
        pthread_join(self->reader, NULL);
    }
    return is_finished(self);
}

void intake_pause(intake *self) {
    self->paused = true;
}

void intake_stop(intake *self, int64_t deadline_ns, bool reads_on) {
    self->stop_deadline_ns = deadline_ns;
    self->reads_on = reads_on;
}

bool intake_attach(intake *self, const doa_config *config, net_socket *const *opened,
                   const engine *solver, doa_error *error) {
    self->drops = config->overload == OVERLOAD_DROP_OLDEST;
    self->max_age_ns = config->max_age_ms * NS_PER_MS;
    return inputs_attach(self->sources, config, opened, solver, error);
}

size_t intake_salvage(intake *self, size_t input_index) {
    received_part part;
    while (!parcel_pool_is_full(self->pool) &&
           inputs_receive_from(self->sources, input_index, &part)) {
        lanes_push(self->waiting, &part);
    }
    lanes_end_message(self->waiting);
    size_t frames =
        parcel_pool_is_full(self->pool) ? inputs_discard(self->sources, input_index) : 0;
    count_dropped(self, frames);
    return frames;
}

intake_losses intake_finish(intake *self, size_t input_count) {
    size_t unread = 0;
    for (size_t i = 0; i < input_count; i++) {
        unread += inputs_discard(self->sources, i);
    }
    count_dropped(self, unread);
    return (intake_losses){self->overdue_frames + (self->overdue ? unread : 0),
                           self->overdue ? 0 : unread};
}

intake *intake_create(tally *counts, doa_error *error) {
    intake *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    self->counts = counts;
    self->stop_deadline_ns = NEVER;
    self->reads_on = true;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    self->pool = parcel_pool_create();
    self->waiting = self->pool ? lanes_create(self->pool) : NULL;
    if ((self->waiting || error_no_memory(error)) &&
        (self->sources = inputs_create(self->pool, error))) {
        return self;
    }
    intake_destroy(self);
    return NULL;
}

void intake_destroy(intake *self) {
    if (!self) {
        return;
    }
    if (self->waiting) {
        count_dropped(self, lanes_drop_arrived_before(self->waiting, NEVER));
    }
    lanes_destroy(self->waiting);
    parcel_pool_destroy(self->pool);
    inputs_destroy(self->sources);
    free(self);
}
