/* MATLAB files of every version, read in pieces through libmatio. */
#include "proto/recording/mat_elements.h"
#include "proto/recording/mat_variable.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* HDF5 inflates each chunk that a piece touches, so a piece has to be many chunks long. */
enum { PIECE_VALUES = 1 << 20 };

typedef struct {
    mat_t *file;
    matvar_t *variable;
    sample_file copy; /* of its values, where they are too slow to read in short pieces */
    uint64_t stored[2][PIECE_VALUES]; /* real and imaginary parts, of any width */
    float parts[2][PIECE_VALUES];
} mat_values;

/* libmatio tells of some faults through its log alone, which has no context. */
static _Thread_local char complaint[160];

static void keep_complaint(int level, char *message) {
    if (level <= MATIO_LOG_LEVEL_WARNING && !*complaint) {
        snprintf(complaint, sizeof complaint, "%s", message);
    }
}

/* Version 7.3 is HDF5, which is slow unless it is asked for a box. Returns how many values the
 * largest box has that starts at `first` and lies in a row in the file. */
static size_t find_box(const matvar_t *variable, uint64_t first, size_t most, int *start,
                       int *edge) {
    size_t values = 1;
    bool grows = true;
    for (int axis = 0; axis < variable->rank; axis++) {
        size_t size = variable->dims[axis];
        start[axis] = (int)(first % size);
        edge[axis] = grows ? (int)smaller(size - first % size, most / values) : 1;
        values *= (size_t)edge[axis];
        grows = grows && (size_t)edge[axis] == size;
        first /= size;
    }
    return values;
}

/* Fills `stored` with up to `most` values. Returns how many, and 0 on failure. */
static size_t read_piece(mat_values *self, uint64_t first, size_t most) {
    mat_complex_split_t split = {self->stored[0], self->stored[1]};
    void *out = self->variable->isComplex ? (void *)&split : self->stored[0];
    int failure, start[3], stride[3] = {1, 1, 1}, edge[3];
    *complaint = '\0';
    if (Mat_GetVersion(self->file) == MAT_FT_MAT73) {
        most = find_box(self->variable, first, most, start, edge);
        failure = Mat_VarReadData(self->file, self->variable, out, start, stride, edge);
    } else {
        failure = first + most > INT_MAX ||
                  Mat_VarReadDataLinear(self->file, self->variable, out, (int)first, 1, (int)most);
    }
    return failure || *complaint ? 0 : most;
}

static bool decode(mat_values *self, uint64_t first, size_t count, void *out, doa_error *error) {
    stored_format format = mat_number_format(self->variable);
    for (size_t done = 0, got; done < count; done += got) {
        got = read_piece(self, first + done, smaller(count - done, PIECE_VALUES));
        if (got == 0) {
            return error_set(error, ERROR_BAD_FILE, "is damaged in its variable %s%s%s",
                             self->variable->name, *complaint ? ": " : "", complaint);
        }
        uint8_t *next = (uint8_t *)out + done * sample_bytes(stored_float_type(format));
        if (!format.is_complex) {
            stored_to_floats(format, (uint8_t *)self->stored[0], got, next);
            continue;
        }
        for (size_t part = 0; part < 2; part++) {
            stored_to_floats(format, (uint8_t *)self->stored[part], got, self->parts[part]);
        }
        for (size_t i = 0; i < got; i++) {
            float pair[2] = {self->parts[0][i], self->parts[1][i]};
            memcpy(next + i * sizeof pair, pair, sizeof pair);
        }
    }
    return true;
}

static bool read_values(void *context, uint64_t first, size_t count, void *out, doa_error *error) {
    mat_values *self = context;
    return self->copy.descriptor < 0
               ? decode(self, first, count, out, error)
               : sample_file_read(&self->copy, first * stored_bytes(self->copy.format), count, out,
                                  error);
}

static bool copy_values(mat_values *self, doa_error *error) {
    matrix_shape shape = mat_shape(self->variable);
    uint64_t values = shape.frames * shape.rows * shape.columns;
    void *piece = malloc(PIECE_VALUES * sample_bytes(shape.type));
    bool copied = piece ? sample_file_open_temporary(&self->copy, error) : error_no_memory(error);
    self->copy.format = stored_like(shape.type);
    for (uint64_t done = 0; piece && copied && done < values; done += PIECE_VALUES) {
        size_t count = smaller(values - done, PIECE_VALUES);
        copied = decode(self, done, count, piece, error) &&
                 sample_file_append(&self->copy, piece, count * sample_bytes(shape.type), error);
    }
    free(piece);
    return copied;
}

static void close_file(mat_values *self) {
    Mat_VarFree(self->variable);
    if (self->file) {
        Mat_Close(self->file);
    }
    self->variable = NULL;
    self->file = NULL;
}

static void close_values(void *context) {
    close_file(context);
    sample_file_close(&((mat_values *)context)->copy);
    free(context);
}

static bool open_file(mat_values *self, const char *path, const sample_file *bytes,
                      const recording_options *options, size_t *place, doa_error *error) {
    self->file = Mat_Open(path, MAT_ACC_RDONLY);
    if (!self->file) {
        error_set(error, ERROR_BAD_FILE,
                  "is cut short, or is no MATLAB file; in Octave, save it with -v7");
        return false;
    }
    enum mat_ft version = Mat_GetVersion(self->file);
    if ((version == MAT_FT_MAT5 && !mat_check_length(bytes, error)) ||
        (version == MAT_FT_MAT4 && !mat4_check_length(bytes, error))) {
        return false;
    }
    self->variable = mat_choose_variable(self->file, options, place, error);
    return self->variable;
}

static bool open_inflated(mat_values *self, const sample_file *packed,
                          const recording_options *options, size_t place, doa_error *error) {
    close_file(self);
    sample_file plain;
    bool opened =
        sample_file_open_temporary(&plain, error) && mat_inflate(packed, place, &plain, error);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", plain.descriptor);
    opened = opened && open_file(self, path, &plain, options, &place, error);
    sample_file_close(&plain);
    return opened;
}

/* A damaged header may announce more values than the file has room for, at a byte each. */
static bool check_room(const mat_values *self, const sample_file *bytes, doa_error *error) {
    matrix_shape shape = mat_shape(self->variable);
    return shape.frames * shape.rows * shape.columns <= bytes->bytes ||
           error_set(error, ERROR_BAD_FILE, "is damaged in its variable %s", self->variable->name);
}

static bool open_values(mat_values *self, const char *path, const recording_options *options,
                        doa_error *error) {
    sample_file bytes = {0};
    size_t place = 0;
    bool opened = sample_file_open(&bytes, path, error) &&
                  open_file(self, path, &bytes, options, &place, error);
    if (opened && Mat_GetVersion(self->file) == MAT_FT_MAT73) {
        opened = copy_values(self, error);
    } else if (opened) {
        opened = self->variable->compression == MAT_COMPRESSION_NONE
                     ? check_room(self, &bytes, error)
                     : open_inflated(self, &bytes, options, place, error);
    }
    sample_file_close(&bytes);
    return opened;
}

reader *mat_open(const char *path, const recording_options *options, doa_error *error) {
    mat_values *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    self->copy.descriptor = -1;
    Mat_LogInitFunc("doad", keep_complaint);
    if (!open_values(self, path, options, error)) {
        close_values(self);
        return NULL;
    }
    return matrix_open(mat_shape(self->variable), (value_source){read_values, self}, close_values,
                       options, error);
}
