#include "proto/recording/sample_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool sample_file_open(sample_file *self, const char *path, doa_error *error) {
    struct stat about;
    /* Opening a FIFO would wait for its writer. */
    self->descriptor = strcmp(path, STANDARD_INPUT) == 0
                           ? dup(STDIN_FILENO)
                           : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->descriptor < 0 || fstat(self->descriptor, &about) != 0) {
        return error_set(error, ERROR_BAD_FILE, "cannot be opened: %s", strerror(errno));
    }
    if (!S_ISREG(about.st_mode)) {
        return error_set(error, ERROR_BAD_FILE, "is not a regular file%s",
                         S_ISFIFO(about.st_mode) ? "; a pipe is read as -, on standard input" : "");
    }
    self->bytes = (uint64_t)about.st_size;
    return true;
}

bool sample_file_open_temporary(sample_file *self, doa_error *error) {
    /* /tmp is often held in memory. */
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/var/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/doad-XXXXXX", folder);
    *self = (sample_file){.descriptor = mkostemp(path, O_CLOEXEC)};
    return (self->descriptor >= 0 && unlink(path) == 0) ||
           error_set(error, ERROR_SYSTEM, "cannot be unpacked into %s: %m; set TMPDIR", folder);
}

bool sample_file_append(sample_file *self, const void *bytes, size_t count, doa_error *error) {
    for (size_t done = 0; done < count;) {
        ssize_t put = write(self->descriptor, (const uint8_t *)bytes + done, count - done);
        if (put < 0) {
            return error_set(error, ERROR_SYSTEM, "cannot be unpacked: %m; set TMPDIR");
        }
        done += (size_t)put;
    }
    self->bytes += count;
    return true;
}

sample_type sample_file_type(const sample_file *self) {
    return self->as_floats ? stored_float_type(self->format) : stored_wire_type(self->format);
}

bool sample_file_read_bytes(const sample_file *self, uint64_t offset, size_t bytes, void *out,
                            doa_error *error) {
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(self->descriptor, (uint8_t *)out + done, bytes - done,
                            (off_t)(self->start + offset + done));
        if (got < 0) {
            return error_set(error, ERROR_BAD_FILE, "cannot be read: %s", strerror(errno));
        }
        if (got == 0) {
            return error_set(error, ERROR_BAD_FILE, "is cut short at byte %" PRIu64, offset + done);
        }
        done += (size_t)got;
    }
    return true;
}

static bool read_numbers(const sample_file *self, uint64_t offset, size_t count, uint8_t *out,
                         doa_error *error) {
    if (!sample_file_read_bytes(self, offset, count * self->format.number_bytes, out, error)) {
        return false;
    }
    stored_to_little_endian(self->format, out, count);
    return true;
}

static bool read_as_floats(const sample_file *self, uint64_t offset, size_t count, uint8_t *out,
                           doa_error *error) {
    enum { CHUNK_NUMBERS = 2048 };
    uint8_t chunk[CHUNK_NUMBERS * sizeof(uint64_t)];
    size_t width = self->format.number_bytes;
    for (size_t done = 0; done < count; done += CHUNK_NUMBERS) {
        size_t numbers = smaller(count - done, CHUNK_NUMBERS);
        if (!read_numbers(self, offset + done * width, numbers, chunk, error)) {
            return false;
        }
        stored_to_floats(self->format, chunk, numbers, out + done * sizeof(float));
    }
    return true;
}

bool sample_file_read(const sample_file *self, uint64_t offset, size_t count, void *out,
                      doa_error *error) {
    size_t numbers = self->format.is_complex ? 2 * count : count;
    return stored_alike(self->format, stored_like(sample_file_type(self)))
               ? read_numbers(self, offset, numbers, out, error)
               : read_as_floats(self, offset, numbers, out, error);
}

typedef struct {
    const sample_file *file;
    uint64_t offset;
} file_part;

static bool read_part(void *context, uint64_t first, size_t count, void *out, doa_error *error) {
    const file_part *part = context;
    return sample_file_read(part->file, part->offset + first * stored_bytes(part->file->format),
                            count, out, error);
}

bool sample_file_read_stretch(const sample_file *self, uint64_t offset, const stretch *stored,
                              stretch_request request, doa_error *error) {
    file_part part = {self, offset};
    return stretch_gather(stored, (value_source){read_part, &part}, 0, request, error);
}

void sample_file_close(sample_file *self) {
    if (self->descriptor >= 0) {
        close(self->descriptor);
    }
    self->descriptor = -1;
}
