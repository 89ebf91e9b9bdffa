/* Spaces frames out in time, without drift. */
#ifndef CTL_PACE_H
#define CTL_PACE_H

#include "core/clock.h"
#include "ctl/console.h"

/* Starts as zero. */
typedef struct {
    int64_t due_ns;
} pace;

/* Waits until `seconds` after the last wait ended. False if it is interrupted first. */
static inline bool pace_wait(pace *self, double seconds) {
    const int64_t most_behind_ns = 1000000000; /* beyond this, catching up would be a flood */
    int64_t now_ns = monotonic_ns();
    if (self->due_ns == 0 || now_ns - self->due_ns > most_behind_ns)
        self->due_ns = now_ns;
    self->due_ns += (int64_t)(1e9 * (seconds < 1e9 ? seconds : 1e9));
    return console_sleep_until(self->due_ns);
}

#endif
