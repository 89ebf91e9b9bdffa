/* Writes each frame's spectrum as it comes, into a .npy of (frames, azimuths, elevations). */
#ifndef CTL_SPECTRUM_FILE_H
#define CTL_SPECTRUM_FILE_H

#include "core/answer.h"

#include <stdio.h>

/* Starts as all zeros, which is closed. */
typedef struct {
    FILE *file;
    const char *path;
    spectrum_axis azimuth, elevation; /* those of the first spectrum */
    uint64_t frames, blanks_due;
} spectrum_file;

bool spectrum_file_open(spectrum_file *self, const char *path, doa_error *error);
/* An answer with no spectrum becomes NaN, so that the frames keep their places. */
bool spectrum_file_add(spectrum_file *self, const doa_answer *answer, doa_error *error);
/* Completes the header, and tells the user the axes. */
bool spectrum_file_close(spectrum_file *self, doa_error *error);

#endif
