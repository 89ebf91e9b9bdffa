/* What became of the frames, and how long they took. One thread adds while another reads. */
#ifndef DAEMON_TALLY_H
#define DAEMON_TALLY_H

#include "core/answer.h"

#include <stdatomic.h>

/* Eight to each doubling of microseconds, up to an hour. */
enum { LATENCY_BUCKETS = 240 };

typedef struct {
    _Atomic uint64_t received, answered, rejected, dropped;
    _Atomic uint64_t latency_counts[LATENCY_BUCKETS], latency_sum_us;
    _Atomic int64_t held_back_ns;
    _Atomic uint64_t subscriber_overflows;
    /* The reader's own copies of `latency_counts`, which mark where "recent" begins. */
    uint64_t older_counts[LATENCY_BUCKETS], newer_counts[LATENCY_BUCKETS];
} tally;

/* Received always equals the sum of the others. */
typedef struct {
    uint64_t received, answered, rejected, dropped, in_flight;
} frame_counts;

/* Counts answers that have just gone out. */
void tally_add_answers(tally *self, const doa_answer *answers, size_t count);

frame_counts tally_frames(const tally *self);
/* Answers from before the previous call are no longer recent. */
void tally_age(tally *self);
/* Of recent answers, at most an eighth too high. NaN where there is none. */
double tally_latency_us(const tally *self, double quantile);
/* How many answers, ever, took less than a power of two of microseconds. */
uint64_t tally_faster_than(const tally *self, uint64_t limit_us);

#endif
