/* Shares the workers among the lanes, and sizes each batch by the work that it takes.
 *
 * The next worker goes to the lane that has the fewest. When all are busy, the engine's spare
 * worker serves a lane of quick frames that has none, so that no light array waits for a heavy one.
 */
#ifndef DAEMON_SHARES_H
#define DAEMON_SHARES_H

#include "daemon/lanes.h"

typedef struct {
    const engine *solver;
    int64_t batch_ns;
    /* These count the batches that are out; the first leaves the spare worker's aside. */
    atomic_size_t batches, unpacked_bytes;
    _Atomic uint32_t spare_lane; /* NO_LANE while that worker is free */
    atomic_uint lane_batches[MAX_LANES];
} shares;

/* While no batch is out. A batch is to take `longest_ns` at most, unless it is a single frame. */
void shares_reset(shares *self, const engine *solver, int64_t longest_ns);

/* These are for one thread at a time. */
bool shares_are_used_up(const shares *self);
/* The lane to serve next, or NO_LANE where none that has frames may be served now. */
uint32_t shares_choose(const shares *self, lanes *waiting);
size_t shares_batch_frames(const shares *self, uint32_t lane);
void shares_begin_batch(shares *self, const doa_answer *batch, size_t count);

/* May run beside those. A lane's batches end in the order in which they began. */
void shares_end_batch(shares *self, const doa_answer *batch, size_t count);

#endif
