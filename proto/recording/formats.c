/* Which reader the files' names and the options call for. */
#include "proto/recording/recording.h"
#include "proto/recording/side_by_side.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *extension;
    file_opener *open_one;
    files_opener *open_all; /* instead, for a format that has its own use for several files */
} format;

static const format FORMATS[] = {
    {".npy", npy_open, NULL},
    {".mat", mat_open, NULL},
    {".wav", audio_open, NULL},
    {".w64", audio_open, NULL},
    {".rf64", audio_open, NULL},
    {".flac", audio_open, NULL},
    {".sigmf-meta", NULL, sigmf_open},
    {".sigmf-data", NULL, sigmf_open},
    {".sigmf-collection", NULL, sigmf_open},
    {".sigmf", sigmf_archive_open, NULL},
    {".sigmf.gz", sigmf_archive_open, NULL},
    {".sigmf.xz", sigmf_archive_open, NULL},
    {".sigmf.zip", sigmf_archive_open, NULL},
    {".iq", NULL, heimdall_open},
    {".iqf", NULL, heimdall_open},
};

static bool is_pipe(const char *path) {
    struct stat about;
    return strcmp(path, STANDARD_INPUT) == 0 &&
           (fstat(STDIN_FILENO, &about) != 0 || !S_ISREG(about.st_mode));
}

/* Has no opener for a name that says nothing. */
static format find_format(const char *path, const recording_options *options) {
    if (options->raw || strcmp(path, STANDARD_INPUT) == 0) {
        return (format){.open_one = options->raw ? raw_open : audio_open};
    }
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++) {
        if (path_ends_in(path, FORMATS[i].extension)) {
            return FORMATS[i];
        }
    }
    return (format){0};
}

static bool check_options(format kind, const recording_options *options, size_t count,
                          doa_error *error) {
    if (!kind.open_one && !kind.open_all) {
        return error_set(error, ERROR_BAD_FILE,
                         "a recording's name ends in .npy, .mat, .wav, .w64, .rf64, .flac, "
                         ".sigmf-meta, .sigmf-collection, .sigmf, .iq or .iqf; for bare samples, "
                         "give --raw TYPE");
    }
    bool is_matrix = kind.open_one == npy_open || kind.open_one == mat_open;
    if (options->covariance_snapshots > 0 && (!is_matrix || count > 1)) {
        return error_set(error, ERROR_BAD_FILE, "--covariance is for one .npy or .mat file");
    }
    if (options->variable && kind.open_one != mat_open) {
        return error_set(error, ERROR_BAD_FILE, "--variable is for .mat files alone");
    }
    return !options->iq_pairs || kind.open_one == audio_open ||
           error_set(error, ERROR_BAD_FILE, "--iq is for WAV and FLAC alone");
}

static bool check_alike(format kind, const char *const *paths, size_t count,
                        const recording_options *options, doa_error *error) {
    for (size_t i = 0; i < count; i++) {
        format other = find_format(paths[i], options);
        if (other.open_one != kind.open_one || other.open_all != kind.open_all) {
            return error_set(error, ERROR_BAD_FILE, "%s is of another format", basename(paths[i]));
        }
        if (count > 1 && strcmp(paths[i], STANDARD_INPUT) == 0) {
            return error_set(error, ERROR_BAD_FILE,
                             "standard input cannot be one of several files");
        }
    }
    return true;
}

/* A shell expands mic* to mic1, mic10, mic2, and the swapped channels still give a bearing. */
static void note_text_order(const char *const *paths, size_t count,
                            const recording_options *options) {
    bool rises = false;
    size_t fall = 0;
    for (size_t i = count - 1; i > 0; i--) {
        int order = strverscmp(paths[i - 1], paths[i]);
        rises |= order < 0;
        fall = order > 0 && strlen(paths[i - 1]) > strlen(paths[i]) ? i : fall;
    }
    if (rises && fall > 0) {
        recording_note(options,
                       "the channels are taken in the order given, which has %s before %s; for "
                       "the order of the numbers, write {1..%zu} and not *",
                       basename(paths[fall - 1]), basename(paths[fall]), count);
    }
}

static reader *open_side_by_side(file_opener *open_one, const char *const *paths, size_t count,
                                 recording_options options, doa_error *error) {
    note_text_order(paths, count, &options);
    reader *all = side_by_side_create(count, error);
    /* Where a file does not state its channels, it has one. */
    options.channels = 1;
    options.may_have_more_channels = false;
    for (size_t i = 0; all && i < count; i++) {
        options.name = paths[i];
        reader *part = open_one(paths[i], &options, error);
        if (!part) {
            return reader_keep_if(reader_blame(paths[i], error), all);
        }
        side_by_side_add(all, part, paths[i]);
    }
    return all;
}

static reader *open_reader(const char *const *paths, size_t count, const recording_options *options,
                           doa_error *error) {
    format kind = find_format(paths[0], options);
    if (!check_options(kind, options, count, error) ||
        !check_alike(kind, paths, count, options, error)) {
        return NULL;
    }
    if (is_pipe(paths[0])) {
        return pipe_open(paths[0], options, error);
    }
    if (!kind.open_one) {
        return kind.open_all ? kind.open_all(paths, count, options, error) : NULL;
    }
    return count == 1 ? kind.open_one(paths[0], options, error)
                      : open_side_by_side(kind.open_one, paths, count, *options, error);
}

recording *recording_open(const char *const *paths, size_t count, const recording_options *options,
                          doa_error *error) {
    reader *source = open_reader(paths, count, options, error);
    return source ? recording_create(source, options, error) : NULL;
}
