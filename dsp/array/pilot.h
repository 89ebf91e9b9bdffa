/* Measures what each element receives of one source in a known direction. */
#ifndef DSP_ARRAY_PILOT_H
#define DSP_ARRAY_PILOT_H

#include "core/frame.h"
#include "dsp/array/response.h"

typedef struct pilot pilot;

/* Measures the bare array: a calibration in `settings`, which must outlive it, is not applied. */
pilot *pilot_create(const array_settings *settings, doa_error *error);
bool pilot_add(pilot *self, const doa_frame *frame, doa_direction source, doa_error *error);
/* Writes each element's ratio to the ideal, with a length of 1 in all, and forgets the frames.
 * Fails with ERROR_BAD_SAMPLES where no single source stands clear in them. */
bool pilot_take(pilot *self, double complex *ratios, doa_error *error);
void pilot_destroy(pilot *self);

#endif
