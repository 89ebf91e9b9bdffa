/* Learns how many frames fit in a batch that has to be done within a given time.
 * Times one batch at a time; batches end in the order in which they began. */
#ifndef DAEMON_PACE_H
#define DAEMON_PACE_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t target_ns;
    atomic_size_t frames; /* the answer */
    uint64_t batches_begun, batches_ended;
    _Atomic uint64_t timed_batch; /* counted from 1; 0 for none */
    int64_t timed_since_ns;
} pace;

/* These two may run at the same time, each on one thread. */
void pace_begin_batch(pace *self);
void pace_end_batch(pace *self, size_t frames);

#endif
