/* The clock that durations are measured on, and the one that frames are stamped by. */
#ifndef CORE_CLOCK_H
#define CORE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline int64_t monotonic_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static inline double seconds_since(int64_t time_ns) {
    return 1e-9 * (double)(monotonic_ns() - time_ns);
}

static inline int64_t wall_clock_ns(void) {
    return clock_ns(CLOCK_REALTIME);
}

#endif
