#include "ctl/spectrum_file.h"

#include "ctl/console.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* The header has one length for any shape, so that it can be written again. */
enum { HEADER_BYTES = 128, PREAMBLE_BYTES = 10, DICTIONARY_BYTES = HEADER_BYTES - PREAMBLE_BYTES };
enum { BLANK_VALUES = 1024 };

static bool fail(const spectrum_file *self, doa_error_code code, doa_error *error) {
    return error_set(error, code, "%s: %m", self->path);
}

/* It never replaces a file, since the recording beside it is often a .npy too. */
static bool create(spectrum_file *self, doa_error *error) {
    self->descriptor = open(self->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return self->descriptor >= 0 || fail(self, ERROR_BAD_FILE, error);
}

static void discard(spectrum_file *self) {
    close(self->descriptor);
    self->descriptor = -1;
    unlink(self->path);
}

bool spectrum_file_open(spectrum_file *self, const char *path, doa_error *error) {
    *self = (spectrum_file){.path = path};
    /* A limit on the file's size is then an error, as a full disk is. */
    signal(SIGXFSZ, SIG_IGN);
    console_hold_exit();
    bool created = create(self, error);
    if (created) {
        discard(self);
    }
    console_release_exit();
    return created;
}

static size_t frame_bytes(const spectrum_file *self) {
    return sizeof(float) * self->azimuth.count * self->elevation.count;
}

static uint64_t end_of_frames(const spectrum_file *self) {
    return HEADER_BYTES + self->frames * frame_bytes(self);
}

static bool write_at(const spectrum_file *self, uint64_t offset, const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t put = pwrite(self->descriptor, (const char *)bytes + done, count - done,
                             (off_t)(offset + done));
        if (put < 0) {
            return false;
        }
        done += (size_t)put;
    }
    return true;
}

static bool write_header(const spectrum_file *self) {
    char dictionary[DICTIONARY_BYTES], header[HEADER_BYTES + 1];
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '<f4', 'fortran_order': False, 'shape': (%" PRIu64 ", %u, %u)}",
             self->frames, self->azimuth.count, self->elevation.count);
    snprintf(header, sizeof header, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, DICTIONARY_BYTES, 0,
             DICTIONARY_BYTES - 1, dictionary);
    return write_at(self, 0, header, HEADER_BYTES);
}

static bool write_blank(const spectrum_file *self) {
    float blank[BLANK_VALUES];
    for (size_t i = 0; i < BLANK_VALUES; i++) {
        blank[i] = NAN;
    }
    for (size_t done = 0; done < frame_bytes(self); done += sizeof blank) {
        size_t left = frame_bytes(self) - done;
        if (!write_at(self, end_of_frames(self) + done, blank,
                      left < sizeof blank ? left : sizeof blank)) {
            return false;
        }
    }
    return true;
}

/* The header follows the values, so that it never announces more than there is. */
static bool write_frame(spectrum_file *self, const float *values_db) {
    if (!(values_db ? write_at(self, end_of_frames(self), values_db, frame_bytes(self))
                    : write_blank(self))) {
        return false;
    }
    self->frames++;
    return write_header(self);
}

static void note_axis(const char *path, const char *name, spectrum_axis axis) {
    if (axis.count > 1) {
        console_note("%s: %u %ss from %.10g degrees, in steps of %.10g", path, axis.count, name,
                     axis.from_deg, axis.step_deg);
    }
}

static bool is_same_axis(spectrum_axis a, spectrum_axis b) {
    return a.count == b.count && a.from_deg == b.from_deg && a.step_deg == b.step_deg;
}

static bool take_axes(spectrum_file *self, const doa_spectrum *spectrum, doa_error *error) {
    if (self->azimuth.count == 0) {
        self->azimuth = spectrum->azimuth;
        self->elevation = spectrum->elevation;
        note_axis(self->path, "azimuth", self->azimuth);
        note_axis(self->path, "elevation", self->elevation);
    }
    return (is_same_axis(self->azimuth, spectrum->azimuth) &&
            is_same_axis(self->elevation, spectrum->elevation)) ||
           error_set(error, ERROR_BAD_CONFIG,
                     "the grid changes with the carrier, and %s holds one; set scan.step_deg",
                     self->path);
}

/* On a full disk, it keeps the frames that are whole. */
static bool append(spectrum_file *self, const float *values_db, doa_error *error) {
    if (self->descriptor < 0 && !create(self, error)) {
        return false;
    }
    bool written = true;
    for (; written && self->blanks_due > 0; self->blanks_due--) {
        written = write_frame(self, NULL);
    }
    if (written && write_frame(self, values_db)) {
        return true;
    }
    fail(self, ERROR_SYSTEM, error);
    if (self->frames == 0 || ftruncate(self->descriptor, (off_t)end_of_frames(self)) != 0) {
        discard(self);
    }
    return false;
}

bool spectrum_file_add(spectrum_file *self, const doa_answer *answer, doa_error *error) {
    const doa_spectrum *spectrum =
        answer->error.code == ERROR_NONE ? answer->result.spectrum : NULL;
    if (spectrum && !take_axes(self, spectrum, error)) {
        return false;
    }
    if (self->azimuth.count == 0) {
        self->blanks_due++;
        return true;
    }
    console_hold_exit();
    bool added = append(self, spectrum ? spectrum->values_db : NULL, error);
    console_release_exit();
    return added;
}

bool spectrum_file_close(spectrum_file *self, doa_error *error) {
    return self->descriptor < 0 || close(self->descriptor) == 0 || fail(self, ERROR_SYSTEM, error);
}
