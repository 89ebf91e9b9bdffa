/* Any file is either refused with a cause, or gives the frames that it announced, within limits.
 * An input is three bytes of options, then the file. SigMF has metadata, data and a collection. */
#include "proto/recording/recording.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_BYTES = 3, MAX_FRAME_BYTES = 1 << 20, MAX_FRAMES = 100, MAX_FILES = 3 };

static const char CUT[] = "|cut|";

/* The last file is the one to open. */
static const struct {
    const char *files[MAX_FILES];
    uint32_t covariance_snapshots;
} formats[] = {
    {{"a.npy"}, 0},
    {{"a.npy"}, 100},
    {{"a.wav"}, 0},
    {{"a.iq"}, 0},
    {{"a.sigmf-meta", "a.sigmf-data"}, 0},
    {{"a.sigmf-meta", "a.sigmf-data", "a.sigmf-collection"}, 0},
};

static char folder[] = "/tmp/doad-fuzz-XXXXXX";
static char paths[MAX_FILES][sizeof folder + 32];

static void remove_folder(void) {
    rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    if (!mkdtemp(folder))
        abort();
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
    uint64_t announced = recording_measure(source).frames, count = 0;
    doa_error error = {0};
    for (doa_frame frame; count < MAX_FRAMES && recording_next(source, &frame, &error); count++) {
        size_t bytes = frame_payload_bytes(&frame);
        assert(bytes > 0 && bytes <= MAX_FRAME_BYTES);
        void *samples = malloc(bytes);
        bool ok = recording_read(source, samples, &error);
        free(samples);
        if (!ok)
            break;
    }
    assert(error.code != ERROR_NONE ? error.message[0] : count == announced || count == MAX_FRAMES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    if (bytes < OPTION_BYTES || data[0] >= sizeof formats / sizeof *formats)
        return 0;
    /* SigMF names other files, which are to stay inside the folder. */
    if (formats[data[0]].files[1] && (memchr(data, '/', bytes) || memchr(data, '\\', bytes)))
        return 0;
    recording_options options = {
        .cut = data[1] % (CUT_NOWHERE + 1),
        .snapshots = data[2] + 1,
        .covariance_snapshots = formats[data[0]].covariance_snapshots,
        .max_frame_bytes = MAX_FRAME_BYTES,
    };
    size_t files = write_files(formats[data[0]].files, data + OPTION_BYTES, data + bytes);

    doa_error error = {0};
    recording *source = recording_open(paths[files - 1], &options, &error);
    assert(source || (error.code != ERROR_NONE && error.message[0]));
    if (source) {
        read_frames(source);
        recording_close(source);
    }
    while (files > 0)
        unlink(paths[--files]);
    return 0;
}
