#include "proto/recording/pipe_input.h"

#include "proto/recording/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* How soon an interrupt is seen. */
enum { WAKE_MS = 50 };
/* The most that Linux grants a user. A sound card overruns once the pipe is full. */
enum { PIPE_BYTES = 1 << 20 };
/* Room for a recorder's notes and a cover picture. */
enum { MOST_HEADER_BYTES = 16 << 20 };

static size_t await_bytes(pipe_input *self, uint8_t *out, size_t bytes) {
    struct pollfd watched = {.fd = STDIN_FILENO, .events = POLLIN};
    size_t done = 0;
    while (done < bytes && self->failure == 0 && !self->options->interrupted()) {
        if (poll(&watched, 1, WAKE_MS) <= 0) {
            continue;
        }
        ssize_t got = read(STDIN_FILENO, out + done, bytes - done);
        if (got == 0) {
            break;
        }
        if (got > 0) {
            done += (size_t)got;
        } else if (errno != EAGAIN && errno != EINTR) {
            self->failure = errno;
        }
    }
    return done;
}

static size_t take_bytes(pipe_input *self, uint8_t *out, size_t bytes) {
    size_t done = smaller(bytes, self->peeked_bytes);
    memcpy(out, self->peeked, done);
    self->peeked_bytes -= done;
    memmove(self->peeked, self->peeked + done, self->peeked_bytes);
    done += await_bytes(self, out + done, bytes - done);
    self->position += done;
    return done;
}

/* Samples go on beyond the stated length, unless a tag follows there. */
static sf_count_t feed_decoder(void *out, sf_count_t count, void *context) {
    pipe_input *self = context;
    size_t bytes = (size_t)count, done = 0;
    if (self->position <= self->stated_end && bytes > self->stated_end - self->position) {
        done = take_bytes(self, out, self->stated_end - self->position);
        self->peeked_bytes = await_bytes(self, self->peeked, sizeof self->peeked);
        if (self->peeked_bytes == sizeof self->peeked &&
            wav_starts_tag(self->peeked, self->options)) {
            return (sf_count_t)done;
        }
    }
    return (sf_count_t)(done + take_bytes(self, (uint8_t *)out + done, bytes - done));
}

static sf_count_t endless(void *context) {
    (void)context;
    return SF_COUNT_MAX / 2;
}

static sf_count_t tell(void *context) {
    return (sf_count_t)((pipe_input *)context)->position;
}

static sf_count_t stay(sf_count_t offset, int whence, void *context) {
    (void)offset, (void)whence;
    return tell(context);
}

/* Copies all up to the samples. libsndfile is kept from the pipe itself, where it overruns its
 * buffer on bare samples that look like MP3. */
static bool copy_header(pipe_input *self, sample_file *copy, doa_error *error) {
    enum { RIFF_BYTES = 12, CHUNK_HEADER_BYTES = 8 };
    uint8_t bytes[4096];
    size_t count = RIFF_BYTES;
    bool going = await_bytes(self, bytes, count) == count && memcmp(bytes, "RIFF", 4) == 0 &&
                 memcmp(bytes + 8, "WAVE", 4) == 0;
    for (uint64_t left = 0; going && copy->bytes + left < MOST_HEADER_BYTES;) {
        if (!sample_file_append(copy, bytes, count, error)) {
            return false;
        }
        count = left > 0 ? smaller(left, sizeof bytes) : CHUNK_HEADER_BYTES;
        going = await_bytes(self, bytes, count) == count;
        if (left > 0) {
            left -= count;
            continue;
        }
        uint32_t stated_bytes;
        memcpy(&stated_bytes, bytes + 4, sizeof stated_bytes);
        if (going && memcmp(bytes, "data", 4) == 0) {
            self->stated_end = stated_bytes;
            /* The copy has no samples, and says so. */
            return sample_file_append(copy, "data\0\0\0\0", CHUNK_HEADER_BYTES, error);
        }
        left = (uint64_t)stated_bytes + stated_bytes % 2;
    }
    return error_set(error, ERROR_BAD_FILE,
                     "does not start with a WAV header; for bare samples, give --raw TYPE");
}

static bool read_header(pipe_input *self, SF_INFO *info, doa_error *error) {
    sample_file copy = {.descriptor = memfd_create("header", MFD_CLOEXEC)};
    if (copy.descriptor < 0) {
        return error_set(error, ERROR_SYSTEM, "cannot be read: %m");
    }
    if (!copy_header(self, &copy, error)) {
        sample_file_close(&copy);
        return false;
    }
    lseek(copy.descriptor, 0, SEEK_SET);
    SNDFILE *header = sf_open_fd(copy.descriptor, SFM_READ, info, SF_TRUE);
    if (!header) {
        return audio_fail(error);
    }
    sf_close(header);
    return wav_snapshot_bytes(info) > 0 ||
           error_set(error, ERROR_BAD_FILE, "is a compressed WAV, which has to be a file");
}

/* The decoder is told no length. */
static bool start_decoding(pipe_input *self, doa_frame *frame, doa_error *error) {
    SF_INFO info = {0};
    if (!read_header(self, &info, error)) {
        return false;
    }
    info.format = wav_headerless_format(&info);
    SF_VIRTUAL_IO io = {.get_filelen = endless, .seek = stay, .read = feed_decoder, .tell = tell};
    self->decoder = sf_open_virtual(&io, SFM_READ, &info, self);
    return self->decoder ? audio_frame(&info, self->options, frame, error) : audio_fail(error);
}

bool pipe_input_open(pipe_input *self, const recording_options *options, doa_frame *frame,
                     doa_error *error) {
    self->options = options;
    if (isatty(STDIN_FILENO)) {
        return error_set(error, ERROR_BAD_FILE, "is a terminal; pipe a recording into it");
    }
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    *frame = raw_frame(options);
    return options->raw || start_decoding(self, frame, error);
}

size_t pipe_input_read(pipe_input *self, void *out, size_t count, size_t snapshot_bytes) {
    size_t got = self->decoder ? (size_t)sf_readf_float(self->decoder, out, (sf_count_t)count)
                               : await_bytes(self, out, count * snapshot_bytes) / snapshot_bytes;
    self->ended = got < count;
    return got;
}

void pipe_input_close(pipe_input *self) {
    if (self->decoder) {
        sf_close(self->decoder);
    }
}
