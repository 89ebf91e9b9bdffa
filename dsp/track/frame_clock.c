#include "dsp/track/frame_clock.h"

#include <math.h>

/* The usual interval is the mean of about this many. */
enum { MEAN_INTERVALS = 8 };
/* A longer one is a gap, and enters the mean only with this length. Frames that are stamped in
 * bursts leave pauses of any number of intervals, so there is a least gap too. */
static const double GAP_INTERVALS = 4;
static const double LEAST_GAP_S = 1;
/* Two senders' frames may be out of order by this many intervals. */
static const double LATE_INTERVALS = 2;
/* No receiver's frames are closer or further apart, and a float can square these. */
static const double SHORTEST_INTERVAL_S = 1e-7;
static const double LONGEST_INTERVAL_S = 1e6;

static clock_tick restart(frame_clock *self, int64_t time_ns, uint64_t tag) {
    *self = (frame_clock){.started = true, .time_ns = time_ns, .tag = tag, .interval_s = 1};
    return (clock_tick){.broken = true};
}

static void add_interval(frame_clock *self, double interval_s) {
    /* The first interval may itself have been a gap. */
    if (self->intervals == 1 && self->interval_s > fmax(GAP_INTERVALS * interval_s, LEAST_GAP_S)) {
        self->intervals = 0;
    }
    if (self->intervals > 0 && interval_s > LEAST_GAP_S) {
        interval_s = fmin(interval_s, fmax(GAP_INTERVALS * self->interval_s, LEAST_GAP_S));
    }
    self->intervals += self->intervals < MEAN_INTERVALS;
    self->interval_s += (interval_s - self->interval_s) / self->intervals;
    self->interval_s =
        self->interval_s > SHORTEST_INTERVAL_S ? self->interval_s : SHORTEST_INTERVAL_S;
}

clock_tick frame_clock_advance(frame_clock *self, int64_t time_ns, uint64_t tag) {
    double passed_s = seconds_between(self->time_ns, time_ns);
    double latest_s = self->intervals > 0 ? -LATE_INTERVALS * self->interval_s : 0;
    if (!self->started || passed_s < latest_s || passed_s > LONGEST_INTERVAL_S) {
        return restart(self, time_ns, tag);
    }
    /* A radar's cells share their moment, and differ in their tags. */
    bool same_moment = passed_s == 0 && tag != self->tag && self->intervals > 0;
    self->tag = tag;
    if (passed_s < 0 || same_moment) {
        return (clock_tick){0};
    }
    if (passed_s == 0) {
        self->repeats++;
        return (clock_tick){.elapsed_s = self->interval_s};
    }
    /* A coarse clock stands still for some frames, whose time has been counted already. */
    double left_s = passed_s - (double)self->repeats * self->interval_s;
    bool changes_unit = self->intervals == 0 && self->repeats > 0;
    add_interval(self, passed_s / (double)(self->repeats + 1));
    self->time_ns = time_ns;
    self->repeats = 0;
    return (clock_tick){left_s > 0 ? left_s : self->interval_s, changes_unit};
}
