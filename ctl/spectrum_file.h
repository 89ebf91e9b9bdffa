/* Writes each frame's spectrum as it comes, into a .npy of (frames, azimuths, elevations). The
 * file appears with the first spectrum, and is a whole .npy after each one. */
#ifndef CTL_SPECTRUM_FILE_H
#define CTL_SPECTRUM_FILE_H

#include "core/answer.h"

typedef struct {
    const char *path;
    int descriptor;                   /* -1 until the first spectrum */
    spectrum_axis azimuth, elevation; /* those of the first spectrum */
    uint64_t frames, blanks_due;
} spectrum_file;

/* Checks that the file can be made. It can be closed whether or not this succeeds. */
bool spectrum_file_open(spectrum_file *self, const char *path, doa_error *error);
/* An answer with no spectrum becomes NaN, so that the frames keep their places. */
bool spectrum_file_add(spectrum_file *self, const doa_answer *answer, doa_error *error);
bool spectrum_file_close(spectrum_file *self, doa_error *error);

#endif
