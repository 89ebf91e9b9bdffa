#include "core/stream_clock.h"

#include <math.h>
#include <sys/param.h>

/* A lag that stays this long, although the reader keeps up, is lost samples or a slow sampler. */
static const int64_t WINDOW_NS = 2000000000;
/* Keeps a duration within int64_t at any rate: 30 years. */
static const double LONGEST_NS = 1e18;

static int64_t duration_ns(const stream_clock *self, double snapshots) {
    return self->rate_hz > 0 ? llround(fmin(1e9 * snapshots / self->rate_hz, LONGEST_NS)) : 0;
}

static void open_window(stream_clock *self, int64_t now_ns) {
    self->window_ns = now_ns;
    self->least_lag_ns = INT64_MAX;
    self->awaited_ns = now_ns;
}

void stream_clock_add(stream_clock *self, double snapshots, int64_t now_ns, message_timing timing) {
    if (self->rate_hz == 0 || timing == MESSAGE_AFTER_GAP) {
        self->end_ns = now_ns;
        open_window(self, now_ns);
        return;
    }
    self->end_ns = MIN(self->end_ns + duration_ns(self, snapshots), now_ns);
    if (timing != MESSAGE_AWAITED) {
        return;
    }
    /* A queue also runs empty for moments while a backlog drains, so the window starts anew. */
    if (now_ns - self->awaited_ns > WINDOW_NS / 2) {
        open_window(self, now_ns);
    }
    self->awaited_ns = now_ns;
    self->least_lag_ns = MIN(self->least_lag_ns, now_ns - self->end_ns);
    if (now_ns - self->window_ns >= WINDOW_NS) {
        self->end_ns += self->least_lag_ns;
        open_window(self, now_ns);
    }
}

int64_t stream_clock_time_ns(const stream_clock *self, double snapshots_back) {
    return self->end_ns - duration_ns(self, snapshots_back);
}
