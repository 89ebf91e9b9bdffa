/* Frames of independent Gaussian sources over noise of unit power, as the array's hardware would
 * deliver them: through its `calibration` errors, its `channels` and its `conjugate`. */
#ifndef CTL_SIMULATOR_H
#define CTL_SIMULATOR_H

#include "ctl/commands.h"

typedef struct {
    size_t count;
    doa_direction directions[MAX_SOURCES];
    double snr_db[MAX_SOURCES]; /* per element; of an echo, over its source */
} scene;

typedef struct simulator simulator;

/* Takes the frames' length, carrier, sample rate seed, echoes and ambient noise from
 * the command line. With a sample
 * rate, sources fill the band and reach each element with their true delay; with no carrier, the
 * samples are real. No scene may have more than `sources`. */
simulator *simulator_create(const job *task, size_t sources, size_t max_frame_bytes,
                            doa_error *error);
/* The header that its frames share. */
doa_frame simulator_header(const simulator *self);
/* Writes a frame's samples, at any alignment. */
void simulator_execute(simulator *self, const scene *sources, double frequency_hz, void *samples);
void simulator_destroy(simulator *self);

#endif
