/* The time between an array's frames, from stamps that may stand still, jump or run backward. */
#ifndef DSP_TRACK_FRAME_CLOCK_H
#define DSP_TRACK_FRAME_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Starts as zeros. */
typedef struct {
    bool started;
    int64_t time_ns; /* the latest stamp */
    uint64_t tag;
    uint64_t repeats;   /* later frames that had the same stamp */
    uint32_t intervals; /* in the mean; with none, a frame counts as a second */
    double interval_s;
} frame_clock;

typedef struct {
    double elapsed_s;
    bool broken; /* nothing from before can be placed in time any more */
} clock_tick;

clock_tick frame_clock_advance(frame_clock *self, int64_t time_ns, uint64_t tag);

static inline double seconds_between(int64_t earlier_ns, int64_t later_ns) {
    int64_t difference_ns;
    return 1e-9 * (__builtin_sub_overflow(later_ns, earlier_ns, &difference_ns)
                       ? (double)later_ns - (double)earlier_ns
                       : (double)difference_ns);
}

#endif
