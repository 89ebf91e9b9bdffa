/* Shrinks a spectrum to what a screen can show. */
#ifndef DAEMON_THIN_H
#define DAEMON_THIN_H

#include "dsp/cpu/spectrum.h"

enum { THIN_POINTS = SCREEN_SIDE_POINTS * SCREEN_SIDE_POINTS };

/* Each point of the result is the highest of the block that it stands for, so no peak is lost. */
doa_spectrum thin_spectrum(const doa_spectrum *full, float values_db[THIN_POINTS]);

#endif
