#include "proto/recording/wav.h"

#include <ctype.h>
#include <string.h>

/* Wave64 names a chunk by a GUID, counts the header into its length, and pads it to 8 bytes. */
enum { NAME_BYTES = 4, GUID_BYTES = 16, WAVE64_HEADER_BYTES = 24, WAVE64_ALIGNMENT = 8 };
/* No recorder writes so many behind its samples. */
enum { MOST_TRAILING_CHUNKS = 64 };

bool audio_frame(const SF_INFO *info, const recording_options *options, doa_frame *out,
                 doa_error *error) {
    *out = (doa_frame){.type = options->iq_pairs ? SAMPLE_CF32 : SAMPLE_F32,
                       .interleaved = true,
                       .channels = (uint32_t)info->channels / (options->iq_pairs ? 2 : 1),
                       .sample_rate_hz = info->samplerate};
    return !options->iq_pairs || info->channels % 2 == 0 ||
           error_set(error, ERROR_BAD_FILE, "has %d channels, which cannot be pairs of I and Q",
                     info->channels);
}

bool audio_fail(doa_error *error) {
    return error_set(error, ERROR_BAD_FILE, "cannot be read as audio: %s", sf_strerror(NULL));
}

size_t wav_snapshot_bytes(const SF_INFO *info) {
    static const uint8_t WIDTHS[] = {
        [SF_FORMAT_PCM_U8] = 1, [SF_FORMAT_PCM_16] = 2, [SF_FORMAT_PCM_24] = 3,
        [SF_FORMAT_PCM_32] = 4, [SF_FORMAT_FLOAT] = 4,  [SF_FORMAT_DOUBLE] = 8,
        [SF_FORMAT_ULAW] = 1,   [SF_FORMAT_ALAW] = 1,
    };
    int container = info->format & SF_FORMAT_TYPEMASK;
    size_t coding = info->format & SF_FORMAT_SUBMASK;
    bool is_wav = container == SF_FORMAT_WAV || container == SF_FORMAT_WAVEX ||
                  container == SF_FORMAT_RF64 || container == SF_FORMAT_W64;
    return is_wav && coding < sizeof WIDTHS ? (size_t)info->channels * WIDTHS[coding] : 0;
}

static bool is_big_endian(const SF_INFO *info) {
    return (info->format & SF_FORMAT_ENDMASK) == SF_ENDIAN_BIG;
}

int wav_headerless_format(const SF_INFO *info) {
    return SF_FORMAT_RAW | (is_big_endian(info) ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE) |
           (info->format & SF_FORMAT_SUBMASK);
}

bool wav_starts_tag(const uint8_t next[WAV_PEEK_BYTES], const recording_options *options) {
    static const char *const TAGS[] = {"LIST", "id3 ", "ID3",  "TAG",  "bext", "iXML", "axml",
                                       "cue ", "smpl", "JUNK", "PEAK", "_PMX", "APET"};
    const uint8_t *name = next + (next[0] == 0);
    if (memcmp(name, "RIFF", NAME_BYTES) == 0) {
        recording_note(options, "leaving out a second WAV file that follows the first");
        return true;
    }
    for (size_t i = 0; i < sizeof TAGS / sizeof *TAGS; i++) {
        if (memcmp(name, TAGS[i], strlen(TAGS[i])) == 0) {
            return true;
        }
    }
    return false;
}

/* With its header and padding. 0 where no chunk starts here. */
static uint64_t chunk_bytes(const sample_file *file, const SF_INFO *info, uint64_t at) {
    doa_error ignored;
    if ((info->format & SF_FORMAT_TYPEMASK) == SF_FORMAT_W64) {
        uint64_t bytes;
        bool read = sample_file_read_bytes(file, at + GUID_BYTES, sizeof bytes, &bytes, &ignored);
        return read && bytes >= WAVE64_HEADER_BYTES && bytes <= file->bytes - at
                   ? bytes + -bytes % WAVE64_ALIGNMENT
                   : 0;
    }
    struct {
        uint8_t name[NAME_BYTES];
        uint32_t bytes;
    } header;
    if (!sample_file_read_bytes(file, at, sizeof header, &header, &ignored)) {
        return 0;
    }
    for (size_t i = 0; i < NAME_BYTES; i++) {
        if (!isprint(header.name[i])) {
            return 0;
        }
    }
    uint64_t bytes = is_big_endian(info) ? __builtin_bswap32(header.bytes) : header.bytes;
    return sizeof header + bytes <= file->bytes - at ? sizeof header + bytes + bytes % 2 : 0;
}

/* Samples may look like one chunk by chance, but not like a row that ends with the file. */
static bool chunks_reach_end(const sample_file *file, const SF_INFO *info, uint64_t at) {
    for (size_t i = 0; i < MOST_TRAILING_CHUNKS && at < file->bytes; i++) {
        at += chunk_bytes(file, info, at);
    }
    return at >= file->bytes;
}

bool wav_has_more_samples(const sample_file *file, const SF_INFO *info, uint64_t stated_end,
                          const recording_options *options) {
    if (stated_end + wav_snapshot_bytes(info) > file->bytes) {
        return false;
    }
    uint8_t next[WAV_PEEK_BYTES];
    doa_error ignored;
    size_t alignment = (info->format & SF_FORMAT_TYPEMASK) == SF_FORMAT_W64 ? WAVE64_ALIGNMENT : 2;
    return !chunks_reach_end(file, info, stated_end + -stated_end % alignment) &&
           !(sample_file_read_bytes(file, stated_end, sizeof next, next, &ignored) &&
             wav_starts_tag(next, options));
}
