#include "daemon/tally.h"

#include "core/clock.h"
#include "daemon/units.h"

#include <math.h>

enum { STEP_BITS = 3, STEPS = 1 << STEP_BITS };

static size_t bucket_of(uint64_t latency_us) {
    unsigned shift = 63 - __builtin_clzll(latency_us | STEPS) - STEP_BITS;
    size_t bucket = shift * STEPS + (latency_us >> shift);
    return bucket < LATENCY_BUCKETS ? bucket : LATENCY_BUCKETS - 1;
}

static uint64_t bucket_end_us(size_t bucket) {
    unsigned shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
    return (bucket - shift * STEPS + 1) << shift;
}

void tally_add_answers(tally *self, const doa_answer *answers, size_t count) {
    int64_t now_ns = monotonic_ns();
    size_t rejected = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        /* The frames of a bundle arrived together. */
        for (; end < count && answers[end].arrival_ns == answers[first].arrival_ns; end++)
            rejected += answers[end].error.code != ERROR_NONE;
        uint64_t latency_us = (now_ns - answers[first].arrival_ns) / NS_PER_US;
        self->latency_counts[bucket_of(latency_us)] += end - first;
        self->latency_sum_us += latency_us * (end - first);
    }
    self->rejected += rejected;
    self->answered += count - rejected;
}

frame_counts tally_frames(const tally *self) {
    frame_counts counts = {
        .answered = self->answered, .rejected = self->rejected, .dropped = self->dropped};
    /* Read last, so that it holds every frame that the others do. */
    counts.received = self->received;
    counts.in_flight = counts.received - counts.answered - counts.rejected - counts.dropped;
    return counts;
}

void tally_age(tally *self) {
    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        self->older_counts[i] = self->newer_counts[i];
        self->newer_counts[i] = self->latency_counts[i];
    }
}

double tally_latency_us(const tally *self, double quantile) {
    uint64_t up_to[LATENCY_BUCKETS], total = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        up_to[i] = total += self->latency_counts[i] - self->older_counts[i];
    if (total == 0)
        return NAN;
    size_t bucket = 0;
    while ((double)up_to[bucket] < quantile * (double)total)
        bucket++;
    return (double)bucket_end_us(bucket);
}

uint64_t tally_faster_than(const tally *self, uint64_t limit_us) {
    uint64_t count = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS && bucket_end_us(i) <= limit_us; i++)
        count += self->latency_counts[i];
    return count;
}
