#include "proto/recording/sample_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

size_t stored_bytes(stored_format format) {
    return format.number_bytes * (format.is_complex ? 2 : 1);
}

/* SAMPLE_TYPE_COUNT where the wire has none. */
static sample_type same_wire_type(stored_format format) {
    static const number_kind kinds[SAMPLE_TYPE_COUNT] = {
        [SAMPLE_CF32] = NUMBER_FLOAT, [SAMPLE_CF64] = NUMBER_FLOAT,   [SAMPLE_CI16] = NUMBER_SIGNED,
        [SAMPLE_CI8] = NUMBER_SIGNED, [SAMPLE_CU8] = NUMBER_UNSIGNED, [SAMPLE_F32] = NUMBER_FLOAT,
        [SAMPLE_I16] = NUMBER_SIGNED, [SAMPLE_I32] = NUMBER_SIGNED,
    };
    sample_type type = 0;
    while (type < SAMPLE_TYPE_COUNT &&
           (kinds[type] != format.kind || sample_is_complex(type) != format.is_complex ||
            sample_bytes(type) != stored_bytes(format)))
        type++;
    return type;
}

sample_type stored_wire_type(stored_format format) {
    sample_type same = same_wire_type(format);
    if (same < SAMPLE_TYPE_COUNT)
        return same;
    return format.is_complex ? SAMPLE_CF32 : SAMPLE_F32;
}

/* Fast only where it is inlined with a constant width. */
static inline void reverse_each(uint8_t *numbers, size_t count, size_t width) {
    for (uint8_t *number = numbers; number < numbers + count * width; number += width) {
        uint64_t bits = 0;
        memcpy(&bits, number, width);
        bits = __builtin_bswap64(bits) >> (64 - 8 * width);
        memcpy(number, &bits, width);
    }
}

static void to_little_endian(stored_format format, uint8_t *numbers, size_t count) {
    if (format.big_endian && format.number_bytes == 2)
        reverse_each(numbers, count, 2);
    if (format.big_endian && format.number_bytes == 4)
        reverse_each(numbers, count, 4);
    if (format.big_endian && format.number_bytes == 8)
        reverse_each(numbers, count, 8);
}

/* Reads 8 bytes whatever the number's width. An unsigned one has its zero in mid-range. */
static float to_float(stored_format format, const uint8_t *number) {
    union {
        uint64_t bits;
        double value;
    } word;
    memcpy(&word, number, sizeof word);
    if (format.kind == NUMBER_FLOAT)
        return (float)word.value;
    size_t spare_bits = 64 - 8 * format.number_bytes;
    uint64_t raised = word.bits << spare_bits;
    if (format.kind == NUMBER_SIGNED)
        return (float)((int64_t)raised >> spare_bits);
    return (float)((double)(raised >> spare_bits) - (double)(UINT64_MAX >> spare_bits) / 2);
}

bool sample_file_open(sample_file *self, const char *path, doa_error *error) {
    struct stat about;
    /* Opening a FIFO would wait for its writer. */
    self->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->descriptor < 0 || fstat(self->descriptor, &about) != 0)
        return error_set(error, ERROR_BAD_FILE, "cannot be opened: %s", strerror(errno));
    if (!S_ISREG(about.st_mode))
        return error_set(error, ERROR_BAD_FILE, "is not a regular file");
    self->bytes = (uint64_t)about.st_size;
    return true;
}

bool sample_file_read_bytes(const sample_file *self, uint64_t offset, size_t bytes, void *out,
                            doa_error *error) {
    for (size_t done = 0; done < bytes;) {
        ssize_t got =
            pread(self->descriptor, (uint8_t *)out + done, bytes - done, (off_t)(offset + done));
        if (got < 0)
            return error_set(error, ERROR_BAD_FILE, "cannot be read: %s", strerror(errno));
        if (got == 0)
            return error_set(error, ERROR_BAD_FILE, "is cut short at byte %" PRIu64, offset + done);
        done += (size_t)got;
    }
    return true;
}

static bool read_numbers(const sample_file *self, uint64_t offset, size_t count, uint8_t *out,
                         doa_error *error) {
    if (!sample_file_read_bytes(self, offset, count * self->format.number_bytes, out, error))
        return false;
    to_little_endian(self->format, out, count);
    return true;
}

static bool read_as_floats(const sample_file *self, uint64_t offset, size_t count, uint8_t *out,
                           doa_error *error) {
    enum { CHUNK_NUMBERS = 2048 };
    uint8_t chunk[(CHUNK_NUMBERS + 1) * sizeof(uint64_t)];
    size_t width = self->format.number_bytes;
    for (size_t done = 0; done < count; done += CHUNK_NUMBERS) {
        size_t numbers = count - done < CHUNK_NUMBERS ? count - done : CHUNK_NUMBERS;
        if (!read_numbers(self, offset + done * width, numbers, chunk, error))
            return false;
        for (size_t i = 0; i < numbers; i++) {
            float value = to_float(self->format, chunk + i * width);
            out = mempcpy(out, &value, sizeof value);
        }
    }
    return true;
}

bool sample_file_read(const sample_file *self, uint64_t offset, size_t count, void *out,
                      doa_error *error) {
    size_t numbers = self->format.is_complex ? 2 * count : count;
    return same_wire_type(self->format) < SAMPLE_TYPE_COUNT
               ? read_numbers(self, offset, numbers, out, error)
               : read_as_floats(self, offset, numbers, out, error);
}

bool sample_file_read_stretch(const sample_file *self, uint64_t offset, const stretch *stored,
                              stretch_request request, doa_error *error) {
    size_t channels = stored->frame.channels, bytes = stored_bytes(self->format);
    bool whole = request.count == stored->length && request.count == request.row_length;
    if (stored->frame.interleaved || whole)
        return sample_file_read(self, offset + request.first * channels * bytes,
                                request.count * channels, request.out, error);
    size_t row_bytes = request.row_length * sample_bytes(stored->frame.type);
    for (size_t row = 0; row < channels; row++)
        if (!sample_file_read(self, offset + (row * stored->length + request.first) * bytes,
                              request.count, request.out + row * row_bytes, error))
            return false;
    return true;
}

void sample_file_close(sample_file *self) {
    if (self->descriptor >= 0)
        close(self->descriptor);
    self->descriptor = -1;
}
