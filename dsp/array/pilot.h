/* Measures each element's gain and phase error from frames of one source in a known direction. */
#ifndef DSP_ARRAY_PILOT_H
#define DSP_ARRAY_PILOT_H

#include "core/frame.h"
#include "core/result.h"
#include "dsp/array/settings.h"

typedef struct pilot pilot;

/* Measures the bare array: a calibration in `settings`, which must outlive it, is not applied. */
pilot *pilot_create(const array_settings *settings, doa_direction source, doa_error *error);
bool pilot_add(pilot *self, const doa_frame *frame, doa_error *error);
/* Writes one value per element. Fails where no single source stands clear in
 * the frames. */
bool pilot_solve(pilot *self, double *gain_db, double *phase_deg, doa_error *error);
void pilot_destroy(pilot *self);

#endif
