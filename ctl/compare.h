/* A table of a simulated scene's true directions, each beside the daemon's estimate. */
#ifndef CTL_COMPARE_H
#define CTL_COMPARE_H

#include "ctl/client.h"
#include "ctl/simulator.h"

typedef struct {
    const job *task;
    receiver *answers;
    uint64_t frames, matched, missed, extra;
    double squared_errors;
} comparison;

/* Returns once answers can no longer go unheard. It can be closed whether or not this succeeds. */
bool comparison_open(comparison *self, const job *task, doa_error *error);
/* Waits for the answer to a frame that was sent, and prints a row for each source. */
bool comparison_show(comparison *self, const doa_frame *frame, const scene *truth, double time_s,
                     doa_error *error);
/* Ends the table with a summary. */
void comparison_close(comparison *self);

#endif
