/* Bounds what senders can make the daemon hold, and gives memory back once it is free.
 *
 * ZeroMQ keeps a queue for every sender, also for one that has left. So while nobody reads, each
 * new sender would add one. */
#ifndef DAEMON_MEMORY_H
#define DAEMON_MEMORY_H

#include "daemon/tally.h"

/* Starts as zeros. */
typedef struct {
    int64_t looked_ns, busy_ns, trimmed_ns;
    int64_t floor_bytes; /* resident when last nothing was held */
    int64_t held_back_ns;
    frame_counts frames;
    bool full;
} memory_watch;

/* For the main thread, several times a second. Returns whether new senders have to wait. */
bool memory_update(memory_watch *self, const tally *counts);

#endif
