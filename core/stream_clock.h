/* When the samples of a stream with no time stamps were taken.
 *
 * A message comes no sooner than its last sample was taken. So the message that came earliest for
 * its place in the stream dates them all, however long the others were held up. */
#ifndef CORE_STREAM_CLOCK_H
#define CORE_STREAM_CLOCK_H

#include <stdint.h>

/* Starts as zeros, but for the rate. */
typedef struct {
    double rate_hz;    /* 0 where it is not known: a sample is then as old as its message */
    int64_t end_ns;    /* when the last message's samples ended */
    int64_t window_ns; /* since when `least_lag_ns` is kept */
    int64_t least_lag_ns;
    int64_t awaited_ns; /* when the reader last had to wait for a message */
} stream_clock;

typedef enum {
    MESSAGE_QUEUED,    /* it was there already */
    MESSAGE_AWAITED,   /* the queue was empty before it */
    MESSAGE_AFTER_GAP, /* it begins the stream, or follows a silence */
} message_timing;

void stream_clock_add(stream_clock *self, double snapshots, int64_t now_ns, message_timing timing);
/* Of the sample that lies this many snapshots before the last message's end. */
int64_t stream_clock_time_ns(const stream_clock *self, double snapshots_back);

#endif
