/* Any file is either refused with a cause, or gives the frames that it announced, within limits.
 * An input is three bytes of options, then the file. SigMF has metadata, data and a collection. */
#include "proto/recording/recording.h"
#include "proto/recording/mat_elements.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_BYTES = 3, MAX_FRAME_BYTES = 1 << 20, MAX_FRAMES = 100, MAX_FILES = 3 };
/* What a pipe holds with no reader. */
enum { MAX_PIPED_BYTES = 4096 };

static const char CUT[] = "|cut|";

/* The last files are the ones to open. A MATLAB file's outer frame is tried without libmatio. */
static const struct {
    const char *files[MAX_FILES];
    recording_options options;
    size_t opened; /* how many files, if not one */
    bool piped;
} formats[] = {
    {.files = {"a.npy"}, .options.channels = 3},
    {.files = {"a.npy"}, .options.covariance_snapshots = 100},
    {.files = {"a.wav"}},
    {.files = {"a.iq"}},
    {.files = {"a.sigmf-meta", "a.sigmf-data"}},
    {.files = {"a.sigmf-meta", "a.sigmf-data", "a.sigmf-collection"}},
    {.files = {"a.sigmf"}},
    {.files = {"a.wav", "b.wav"}, .options.iq_pairs = true, .opened = 2},
    {.files = {"a.npy", "b.npy"}, .opened = 2},
    {.files = {"a.iqf", "b.iqf"}, .opened = 2},
    {.files = {"a"}, .options = {.raw = true, .raw_type = SAMPLE_CI16, .channels = 3}},
    {.files = {"a"},
     .options = {.raw = true, .raw_type = SAMPLE_CU8, .channels = 3},
     .piped = true},
    {.files = {"a"}, .piped = true},
    {.files = {"a.mat"}},
};

static char folder[] = "/tmp/doad-fuzz-XXXXXX";
static char paths[MAX_FILES][sizeof folder + 32];

static void remove_folder(void) {
    rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    if (!mkdtemp(folder)) {
        abort();
    }
    return atexit(remove_folder);
}

/* Returns how many it wrote. */
static size_t write_files(const char *const *names, const uint8_t *data, const uint8_t *end) {
    size_t count = 0;
    for (; count < MAX_FILES && names[count]; count++) {
        const uint8_t *cut = memmem(data, end - data, CUT, strlen(CUT));
        snprintf(paths[count], sizeof paths[count], "%s/%s", folder, names[count]);
        FILE *file = fopen(paths[count], "w");
        assert(file);
        fwrite(data, 1, (cut ? cut : end) - data, file);
        fclose(file);
        data = cut ? cut + strlen(CUT) : end;
    }
    return count;
}

static void read_frames(recording *source) {
    recording_extent extent = recording_measure(source);
    uint64_t count = 0;
    doa_error error = {0};
    for (doa_frame frame; count < MAX_FRAMES && recording_next(source, &frame, &error); count++) {
        size_t bytes = frame_payload_bytes(&frame);
        assert(bytes > 0 && bytes <= MAX_FRAME_BYTES);
        void *samples = malloc(bytes);
        bool ok = recording_read(source, samples, &error);
        free(samples);
        if (!ok) {
            break;
        }
    }
    assert(error.code != ERROR_NONE ? error.message[0]
                                    : extent.live || count == extent.frames || count == MAX_FRAMES);
}

static bool never(void) {
    return false;
}

static void pipe_in(const uint8_t *data, size_t bytes) {
    int ends[2];
    if (pipe(ends) != 0 || write(ends[1], data, smaller(bytes, MAX_PIPED_BYTES)) < 0) {
        abort();
    }
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
}

static void inflate_variable(const char *path, size_t place) {
    doa_error error = {0};
    sample_file packed = {0}, plain;
    if (!sample_file_open(&packed, path, &error) || !sample_file_open_temporary(&plain, &error)) {
        abort();
    }
    bool inflated =
        mat_check_length(&packed, &error) && mat_inflate(&packed, place, &plain, &error);
    assert(inflated || error.message[0]);
    mat4_check_length(&packed, &error);
    sample_file_close(&packed);
    sample_file_close(&plain);
}

static void read_recording(const char *const *names, size_t count,
                           const recording_options *options) {
    doa_error error = {0};
    recording *source = recording_open(names, count, options, &error);
    assert(source || (error.code != ERROR_NONE && error.message[0]));
    if (source) {
        read_frames(source);
        recording_close(source);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    if (bytes < OPTION_BYTES || data[0] >= sizeof formats / sizeof *formats) {
        return 0;
    }
    /* SigMF names other files, which are to stay inside the folder. */
    if (strstr(formats[data[0]].files[0], ".sigmf-") &&
        (memchr(data, '/', bytes) || memchr(data, '\\', bytes))) {
        return 0;
    }
    recording_options options = formats[data[0]].options;
    options.cut = data[1] % (CUT_NOWHERE + 1);
    options.snapshots = data[2] + 1;
    options.max_frame_bytes = MAX_FRAME_BYTES;
    options.interrupted = never;
    size_t files = write_files(formats[data[0]].files, data + OPTION_BYTES, data + bytes);
    size_t opened = formats[data[0]].opened > 0 ? formats[data[0]].opened : 1;
    const char *names[MAX_FILES] = {paths[0], paths[1], paths[2]};
    if (formats[data[0]].piped) {
        pipe_in(data + OPTION_BYTES, bytes - OPTION_BYTES);
        names[0] = STANDARD_INPUT;
    }
    if (path_ends_in(names[0], ".mat")) {
        inflate_variable(names[0], data[1]);
    } else {
        read_recording(names + files - opened, opened, &options);
    }
    while (files > 0) {
        unlink(paths[--files]);
    }
    return 0;
}
