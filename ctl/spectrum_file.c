#include "ctl/spectrum_file.h"

#include "ctl/console.h"

#include <inttypes.h>
#include <math.h>

/* The header has one length for any shape, so that it can be written again at the end. */
enum { HEADER_BYTES = 128, PREAMBLE_BYTES = 10, DICTIONARY_BYTES = HEADER_BYTES - PREAMBLE_BYTES };

static bool fail(const spectrum_file *self, doa_error_code code, doa_error *error) {
    return error_set(error, code, "%s: %m", self->path);
}

static bool write_header(const spectrum_file *self) {
    char dictionary[DICTIONARY_BYTES];
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '<f4', 'fortran_order': False, 'shape': (%" PRIu64 ", %u, %u)}",
             self->frames, self->azimuth.count, self->elevation.count);
    return fseek(self->file, 0, SEEK_SET) == 0 &&
           fprintf(self->file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, DICTIONARY_BYTES, 0,
                   DICTIONARY_BYTES - 1, dictionary) == HEADER_BYTES;
}

/* It never replaces a file, since the recording beside it is often a .npy too. */
bool spectrum_file_open(spectrum_file *self, const char *path, doa_error *error) {
    *self = (spectrum_file){.file = fopen(path, "wx"), .path = path};
    return (self->file && write_header(self)) || fail(self, ERROR_BAD_FILE, error);
}

static bool is_same_axis(spectrum_axis a, spectrum_axis b) {
    return a.count == b.count && a.from_deg == b.from_deg && a.step_deg == b.step_deg;
}

static bool take_axes(spectrum_file *self, const doa_spectrum *spectrum, doa_error *error) {
    if (self->azimuth.count == 0) {
        self->azimuth = spectrum->azimuth;
        self->elevation = spectrum->elevation;
    }
    return (is_same_axis(self->azimuth, spectrum->azimuth) &&
            is_same_axis(self->elevation, spectrum->elevation)) ||
           error_set(error, ERROR_BAD_CONFIG,
                     "the grid changes with the carrier, and %s holds one; set scan.step_deg",
                     self->path);
}

bool spectrum_file_add(spectrum_file *self, const doa_answer *answer, doa_error *error) {
    const doa_spectrum *spectrum =
        answer->error.code == ERROR_NONE ? answer->result.spectrum : NULL;
    if (spectrum && !take_axes(self, spectrum, error))
        return false;
    size_t points = (size_t)self->azimuth.count * self->elevation.count;
    self->frames++;
    self->blanks_due += !spectrum;
    for (; points > 0 && self->blanks_due > 0; self->blanks_due--)
        for (size_t i = 0; i < points; i++)
            fwrite_unlocked(&(float){NAN}, sizeof(float), 1, self->file);
    if (spectrum)
        fwrite_unlocked(spectrum->values_db, sizeof(float), points, self->file);
    return !ferror(self->file) || fail(self, ERROR_SYSTEM, error);
}

static void note_axis(const char *path, const char *name, spectrum_axis axis) {
    if (axis.count > 1)
        console_note("%s: %u %ss from %.10g degrees, in steps of %.10g", path, axis.count, name,
                     axis.from_deg, axis.step_deg);
}

bool spectrum_file_close(spectrum_file *self, doa_error *error) {
    if (!self->file)
        return true;
    bool written = write_header(self);
    if (fclose(self->file) != 0 || !written)
        return fail(self, ERROR_SYSTEM, error);
    note_axis(self->path, "azimuth", self->azimuth);
    note_axis(self->path, "elevation", self->elevation);
    return true;
}
