#include "proto/recording/mat_elements.h"

#include <inttypes.h>
#include <zlib.h>

enum { HEADER_BYTES = 128, TAG_BYTES = 8, CHUNK_BYTES = 64 << 10 };

typedef struct {
    uint64_t start, end; /* of what follows its tag */
} element;

static bool check_end(const sample_file *file, uint64_t end, doa_error *error) {
    return end <= file->bytes ||
           error_set(error, ERROR_BAD_FILE, "is cut short: it has %" PRIu64 " of %" PRIu64 " bytes",
                     file->bytes, end);
}

/* Walks to the element at `place`, or to the last. */
static bool find_element(const sample_file *file, size_t place, element *out, doa_error *error) {
    char order[2];
    if (!sample_file_read_bytes(file, HEADER_BYTES - sizeof order, sizeof order, order, error)) {
        return false;
    }
    *out = (element){HEADER_BYTES, HEADER_BYTES};
    for (size_t i = 0; i <= place && out->end < file->bytes; i++) {
        uint32_t tag[2];
        if (!sample_file_read_bytes(file, out->end, TAG_BYTES, tag, error)) {
            return false;
        }
        out->start = out->end + TAG_BYTES;
        out->end = out->start + (order[0] == 'M' ? __builtin_bswap32(tag[1]) : tag[1]);
    }
    return check_end(file, out->end, error);
}

bool mat_check_length(const sample_file *file, doa_error *error) {
    element last;
    return find_element(file, SIZE_MAX, &last, error);
}

bool mat4_check_length(const sample_file *file, doa_error *error) {
    /* The type has four decimal digits, and that of the tens picks the width. */
    enum { TYPE, ROWS, COLUMNS, IS_COMPLEX, NAME_BYTES, FIELDS, MOST_TYPE = 9999 };
    static const uint8_t WIDTHS[10] = {8, 4, 4, 2, 2, 1};
    uint64_t end = 0;
    while (end < file->bytes) {
        uint32_t header[FIELDS];
        if (!sample_file_read_bytes(file, end, sizeof header, header, error)) {
            return false;
        }
        stored_format fields = {.number_bytes = sizeof *header,
                                .big_endian = header[TYPE] > MOST_TYPE};
        stored_to_little_endian(fields, (uint8_t *)header, FIELDS);
        uint64_t values = smaller((uint64_t)header[ROWS] * header[COLUMNS], file->bytes);
        end += sizeof header + header[NAME_BYTES] +
               values * WIDTHS[header[TYPE] / 10 % 10] * (header[IS_COMPLEX] ? 2 : 1);
    }
    return check_end(file, end, error);
}

typedef struct {
    z_stream stream;
    uint8_t in[CHUNK_BYTES], out[CHUNK_BYTES];
} inflater;

static bool pump(inflater *self, const sample_file *file, element packed, sample_file *plain,
                 doa_error *error) {
    z_stream *stream = &self->stream;
    int state = Z_OK;
    while (state == Z_OK) {
        if (stream->avail_in == 0) {
            stream->next_in = self->in;
            stream->avail_in = (uInt)smaller(CHUNK_BYTES, packed.end - packed.start);
            if (!sample_file_read_bytes(file, packed.start, stream->avail_in, self->in, error)) {
                return false;
            }
            packed.start += stream->avail_in;
        }
        stream->next_out = self->out;
        stream->avail_out = CHUNK_BYTES;
        state = inflate(stream, Z_NO_FLUSH);
        if (!sample_file_append(plain, self->out, CHUNK_BYTES - stream->avail_out, error)) {
            return false;
        }
    }
    if (state == Z_MEM_ERROR) {
        return error_no_memory(error);
    }
    return state == Z_STREAM_END || error_set(error, ERROR_BAD_FILE, "is damaged: %s",
                                              stream->msg ? stream->msg : "its data ends early");
}

bool mat_inflate(const sample_file *file, size_t place, sample_file *plain, doa_error *error) {
    uint8_t header[HEADER_BYTES];
    element packed;
    if (!find_element(file, place, &packed, error) ||
        !sample_file_read_bytes(file, 0, sizeof header, header, error) ||
        !sample_file_append(plain, header, sizeof header, error)) {
        return false;
    }
    inflater work = {0};
    if (inflateInit(&work.stream) != Z_OK) {
        return error_no_memory(error);
    }
    bool inflated = pump(&work, file, packed, plain, error);
    inflateEnd(&work.stream);
    return inflated && mat_check_length(plain, error);
}
