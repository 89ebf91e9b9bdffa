/* Shrinks a spectrum to what a screen can show. */
#ifndef DAEMON_THIN_H
#define DAEMON_THIN_H

#include "core/result.h"

enum { THIN_SIDE = 184, THIN_POINTS = THIN_SIDE * THIN_SIDE };

/* Each point of the result is the highest of the block that it stands for, so no peak is lost. */
doa_spectrum thin_spectrum(const doa_spectrum *full, float values_db[THIN_POINTS]);

#endif
