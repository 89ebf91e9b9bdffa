#include "proto/recording/npy_header.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 16384 };

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t\n");
}

/* The text is a Python dict. Returns where a key's value starts, or else an empty text. */
static const char *find_value(const char *text, const char *key) {
    const char *found = strstr(text, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? skip_blanks(colon + 1) : "";
}

/* Such as '<c8': the byte order, the kind, and the bytes of a whole sample. */
static bool parse_format(const char *value, stored_format *out, doa_error *error) {
    char *end = NULL;
    bool plain = strlen(value) > 4 && strchr("'\"", value[0]) && strchr("<>|=", value[1]) &&
                 strchr("cfiu", value[2]);
    unsigned long bytes = plain ? strtoul(value + 3, &end, 10) : 0;
    if (plain && *end == value[0]) {
        out->is_complex = value[2] == 'c';
        out->kind = out->is_complex ? NUMBER_FLOAT : (number_kind)value[2];
        out->number_bytes = out->is_complex ? bytes / 2 : bytes;
        out->big_endian = value[1] == '>';
        size_t width = out->number_bytes;
        if (width == 4 || width == 8 || (out->kind != NUMBER_FLOAT && (width == 1 || width == 2))) {
            return true;
        }
    }
    return error_set(error, ERROR_BAD_FILE,
                     "has the dtype %.*s; save it as complex64, complex128, float32, float64 or "
                     "integers",
                     (int)strcspn(value, ","), value);
}

static bool parse_shape(const char *value, bool may_be_vector, matrix_shape *out,
                        doa_error *error) {
    uint64_t sizes[4];
    size_t count = 0;
    const char *next = *value == '(' ? skip_blanks(value + 1) : "";
    while (count < 4 && isdigit((unsigned char)*next)) {
        char *end;
        sizes[count++] = strtoull(next, &end, 10);
        next = end + strspn(end, "L, "); /* Python 2 marked long integers */
    }
    if (*next != ')' || count < (may_be_vector ? 1 : 2) || count > 3) {
        return error_set(error, ERROR_BAD_FILE,
                         "has the shape %.*s), not (frames, elements, snapshots) or (elements, "
                         "snapshots)",
                         (int)strcspn(value, ")"), value);
    }
    out->frames = count == 3 ? sizes[0] : 1;
    out->rows = count > 1 ? sizes[count - 2] : 1;
    out->columns = sizes[count - 1];
    return true;
}

static bool parse_order(const char *value, matrix_shape *out, doa_error *error) {
    out->fortran_order = strncmp(value, "True", 4) == 0;
    return out->fortran_order || strncmp(value, "False", 5) == 0 ||
           error_set(error, ERROR_BAD_FILE, "has no fortran_order in its header");
}

static bool read_text(const sample_file *file, char text[MAX_TEXT_BYTES], uint64_t *end,
                      doa_error *error) {
    uint8_t start[12];
    if (!sample_file_read_bytes(file, 0, sizeof start, start, error)) {
        return false;
    }
    if (memcmp(start, "\x93NUMPY", 6) != 0 || start[6] < 1 || start[6] > 3) {
        return error_set(error, ERROR_BAD_FILE, "is not a .npy file of version 1, 2 or 3");
    }
    uint32_t length = 0;
    size_t length_bytes = start[6] == 1 ? 2 : 4;
    memcpy(&length, start + 8, length_bytes);
    if (length >= MAX_TEXT_BYTES) {
        return error_set(error, ERROR_BAD_FILE,
                         "has a header of %u bytes, too long for an array "
                         "of samples",
                         length);
    }
    text[length] = '\0';
    *end = 8 + length_bytes + length;
    return sample_file_read_bytes(file, 8 + length_bytes, length, text, error);
}

static bool check_length(const sample_file *file, const npy_header *header, doa_error *error) {
    const matrix_shape *shape = &header->shape;
    if (shape->frames == 0 || shape->rows == 0 || shape->columns == 0) {
        return error_set(error, ERROR_BAD_FILE, "holds an empty array");
    }
    uint64_t held = (file->bytes - header->data_offset) / stored_bytes(header->format);
    if (held / shape->frames / shape->rows < shape->columns) {
        return error_set(error, ERROR_BAD_FILE,
                         "is cut short: it holds %" PRIu64 " of its %" PRIu64 " x %" PRIu64
                         " x %" PRIu64 " values",
                         held, shape->frames, shape->rows, shape->columns);
    }
    return true;
}

bool npy_read_header(const sample_file *file, bool may_be_vector, npy_header *out,
                     doa_error *error) {
    char text[MAX_TEXT_BYTES];
    return read_text(file, text, &out->data_offset, error) &&
           parse_format(find_value(text, "descr"), &out->format, error) &&
           parse_order(find_value(text, "fortran_order"), &out->shape, error) &&
           parse_shape(find_value(text, "shape"), may_be_vector, &out->shape, error) &&
           check_length(file, out, error);
}
