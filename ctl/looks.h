/* Reads the recordings of `calibrate` as looks at a pilot: one for each direction and carrier. */
#ifndef CTL_LOOKS_H
#define CTL_LOOKS_H

#include "core/buffer.h"
#include "ctl/commands.h"
#include "dsp/array/calibration_fit.h"

typedef struct {
    size_t count;
    work_buffer looks;  /* of pilot_look */
    work_buffer ratios; /* that those point into */
} look_list;

/* Starts from a zeroed list, which can be freed whether or not this succeeds. */
bool looks_read(look_list *self, const job *task, doa_error *error);
void looks_free(look_list *self);

#endif
