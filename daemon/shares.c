#include "daemon/shares.h"

#include "daemon/units.h"

#include <sys/param.h>

/* Long enough that a batch's overhead vanishes, and short enough for other arrays to wait for. */
static const int64_t QUICK_NS = 20 * NS_PER_MS;
/* Workers copy their samples as complex floats, which takes up to four times the room. */
enum { UNPACKED_BYTES = 160 << 20 };

void shares_reset(shares *self, const engine *solver, int64_t longest_ns) {
    self->solver = solver;
    self->batch_ns = MIN(QUICK_NS, longest_ns);
    self->spare_lane = NO_LANE;
}

bool shares_are_used_up(const shares *self) {
    return self->batches >= engine_workers(self->solver) || self->unpacked_bytes >= UNPACKED_BYTES;
}

static uint32_t choose_for_spare(const shares *self, lanes *waiting) {
    uint32_t lane = self->spare_lane == NO_LANE ? lanes_first_waiting(waiting) : NO_LANE;
    while (lane != NO_LANE && (self->lane_batches[lane] > 0 ||
                               engine_frame_cost(self->solver, lane).least_ns > QUICK_NS)) {
        lane = lanes_next_waiting(waiting, lane);
    }
    return lane;
}

uint32_t shares_choose(const shares *self, lanes *waiting) {
    if (shares_are_used_up(self)) {
        return choose_for_spare(self, waiting);
    }
    uint32_t best = lanes_first_waiting(waiting);
    for (uint32_t lane = best; lane != NO_LANE && self->lane_batches[best] > 0;
         lane = lanes_next_waiting(waiting, lane)) {
        best = self->lane_batches[lane] < self->lane_batches[best] ? lane : best;
    }
    return best;
}

size_t shares_batch_frames(const shares *self, uint32_t lane) {
    int64_t frame_ns = engine_frame_cost(self->solver, lane).likely_ns;
    return frame_ns > 0 ? (size_t)MAX(self->batch_ns / frame_ns, 1) : 1;
}

static size_t unpacked_bytes(const doa_answer *batch, size_t count) {
    size_t values = 0;
    for (size_t i = 0; i < count; i++) {
        values += (size_t)batch[i].frame.channels * frame_row_length(&batch[i].frame);
    }
    return values * sample_bytes(SAMPLE_CF32);
}

void shares_begin_batch(shares *self, const doa_answer *batch, size_t count) {
    if (shares_are_used_up(self)) {
        self->spare_lane = batch->lane;
    } else {
        self->batches++;
    }
    self->lane_batches[batch->lane]++;
    self->unpacked_bytes += unpacked_bytes(batch, count);
}

/* The spare worker's batch was its lane's only one, and so ends first. */
void shares_end_batch(shares *self, const doa_answer *batch, size_t count) {
    self->unpacked_bytes -= unpacked_bytes(batch, count);
    if (self->spare_lane == batch->lane) {
        self->spare_lane = NO_LANE;
    } else {
        self->batches--;
    }
    self->lane_batches[batch->lane]--;
}
