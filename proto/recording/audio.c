/* WAV and FLAC. Samples come as floats with full scale at 1, so the bit depth changes no answer. */
#include "proto/recording/wav.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    reader base;
    sample_file file;
    SNDFILE *sound;
    SF_INFO info;
    sf_count_t raw_start; /* not 0 where the header is bypassed */
    doa_frame frame;
    uint64_t length;
    bool given;
} audio_reader;

static bool audio_next(reader *base, stretch *out, doa_error *error) {
    audio_reader *self = (audio_reader *)base;
    (void)error;
    if (self->given || self->length == 0) {
        return false;
    }
    self->given = true;
    *out = (stretch){.frame = self->frame, .length = self->length};
    return true;
}

/* The one stretch is read from its start without a gap, so there is no need to seek. */
static bool audio_read(reader *base, stretch_request request, doa_error *error) {
    audio_reader *self = (audio_reader *)base;
    sf_count_t got = sf_readf_float(self->sound, (float *)request.out, (sf_count_t)request.count);
    return got == (sf_count_t)request.count ||
           error_set(error, ERROR_BAD_FILE, "is damaged at sample %" PRIu64 ": %s",
                     request.first + (uint64_t)got, sf_strerror(self->sound));
}

static void audio_rewind(reader *base) {
    ((audio_reader *)base)->given = false;
}

static void audio_close(reader *base) {
    audio_reader *self = (audio_reader *)base;
    if (self->sound) {
        sf_close(self->sound);
    }
    free(self);
}

static bool start_decoding(audio_reader *self, doa_error *error) {
    if (self->sound) {
        sf_close(self->sound);
    }
    if (self->raw_start == 0) {
        self->info = (SF_INFO){0};
    }
    lseek(self->file.descriptor, 0, SEEK_SET);
    /* libsndfile closes the descriptor of a file that it refuses, whatever it is told. */
    self->sound = sf_open_fd(dup(self->file.descriptor), SFM_READ, &self->info, SF_TRUE);
    if (!self->sound) {
        return audio_fail(error);
    }
    if (self->raw_start != 0) {
        sf_command(self->sound, SFC_SET_RAW_START_OFFSET, &self->raw_start, sizeof self->raw_start);
        sf_seek(self->sound, 0, SEEK_SET);
    }
    return true;
}

static uint64_t decode_to_end(audio_reader *self) {
    float scratch[16384];
    sf_count_t room = (sf_count_t)(sizeof scratch / sizeof *scratch) / self->info.channels;
    uint64_t length = 0;
    for (sf_count_t got; (got = sf_readf_float(self->sound, scratch, room)) > 0;) {
        length += (uint64_t)got;
    }
    return length;
}

/* For a recorder that was cut off before it could state the length. */
static bool count_samples(audio_reader *self, doa_error *error) {
    self->length = decode_to_end(self);
    return start_decoding(self, error);
}

static bool measure_flac(audio_reader *self, doa_error *error) {
    if (self->info.frames == SF_COUNT_MAX) {
        return count_samples(self, error);
    }
    if (sf_seek(self->sound, self->info.frames - 1, SEEK_SET) < 0 || decode_to_end(self) == 0) {
        return error_set(error, ERROR_BAD_FILE, "is cut short of its %" PRIu64 " samples",
                         self->length);
    }
    return start_decoding(self, error);
}

/* libsndfile trims a WAV header that claims too much, but believes one that claims too little. */
static bool measure_wav(audio_reader *self, const recording_options *options, doa_error *error) {
    size_t snapshot_bytes = wav_snapshot_bytes(&self->info);
    sf_seek(self->sound, 0, SEEK_SET);
    uint64_t start = (uint64_t)lseek(self->file.descriptor, 0, SEEK_CUR), stated = self->length;
    if (!wav_has_more_samples(&self->file, &self->info, start + stated * snapshot_bytes, options)) {
        return true;
    }
    self->raw_start = (sf_count_t)start;
    self->length = (self->file.bytes - start) / snapshot_bytes;
    self->info.format = wav_headerless_format(&self->info);
    recording_note(options,
                   "its header states %" PRIu64 " snapshots; reading all %" PRIu64 " that it holds",
                   stated, self->length);
    return start_decoding(self, error);
}

static bool measure(audio_reader *self, const recording_options *options, doa_error *error) {
    self->length = (uint64_t)self->info.frames;
    if ((self->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC) {
        return measure_flac(self, error);
    }
    return wav_snapshot_bytes(&self->info) == 0 || measure_wav(self, options, error);
}

reader *audio_open(const char *path, const recording_options *options, doa_error *error) {
    reader functions = {audio_next, audio_read, audio_rewind, audio_close, .continuous = true};
    audio_reader *self = reader_create(sizeof *self, functions, error);
    if (!self) {
        return NULL;
    }
    bool opened = sample_file_open(&self->file, path, error) && start_decoding(self, error) &&
                  audio_frame(&self->info, options, &self->frame, error) &&
                  measure(self, options, error);
    /* libsndfile has a descriptor of its own, and an array may have hundreds of files. */
    sample_file_close(&self->file);
    return reader_keep_if(opened, &self->base);
}
