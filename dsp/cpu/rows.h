/* The passes that unpacking makes over a row of samples. A row's length is a multiple of
 * SEGMENT_MULTIPLE, and it starts on a cache line. */
#ifndef DSP_CPU_ROWS_H
#define DSP_CPU_ROWS_H

#include "dsp/batch.h"
#include "dsp/team.h"

enum { LINE_FLOATS = 2 * SEGMENT_MULTIPLE, LINE_REGISTERS = LINE_FLOATS / LANES };

/* Far enough to cover the memory's latency, and across the end of a page, where the processor's own
 * prefetching stops. */
enum { PREFETCH_BYTES = 4096 };

TEAM float sum_line(const lanes sums[LINE_REGISTERS]) {
    lanes sum = sums[0];
    for (int r = 1; r < LINE_REGISTERS; r++) {
        sum += sums[r];
    }
    return lanes_sum(sum);
}

static float row_power(const complex32 *row, int length) {
    lanes sums[LINE_REGISTERS] = {0};
    for (size_t i = 0; i < 2 * (size_t)length; i += LINE_FLOATS) {
        for (int r = 0; r < LINE_REGISTERS; r++) {
            lanes values = lanes_load((const float *)row + i + r * LANES);
            sums[r] += values * values;
        }
    }
    return sum_line(sums);
}

static float copy_row(complex32 *row, const void *samples, int length, bool past_cache) {
    lanes sums[LINE_REGISTERS] = {0};
    for (size_t i = 0; i < 2 * (size_t)length; i += LINE_FLOATS) {
        const char *from = (const char *)samples + sizeof(float) * i;
        __builtin_prefetch(from + PREFETCH_BYTES, 0, 2);
        for (int r = 0; r < LINE_REGISTERS; r++) {
            lanes values;
            memcpy(&values, from + sizeof values * r, sizeof values);
            sums[r] += values * values;
            (past_cache ? lanes_stream : lanes_store)((float *)row + i + r * LANES, values);
        }
    }
    return sum_line(sums);
}

#endif
