/* Which reader a file's name calls for. */
#include "proto/recording/recording.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *extension;
    reader *(*open)(const char *path, doa_error *error);
} formats[] = {
    {".wav", audio_open},        {".w64", audio_open},
    {".rf64", audio_open},       {".flac", audio_open},
    {".sigmf-meta", sigmf_open}, {".sigmf-data", sigmf_open},
    {".iq", heimdall_open},      {".sigmf-collection", sigmf_open},
};

static reader *open_reader(const char *path, bool covariances, doa_error *error) {
    const char *extension = strrchr(path, '.') ? strrchr(path, '.') : "";
    if (strcasecmp(extension, ".npy") == 0)
        return npy_open(path, covariances, error);
    if (covariances) {
        error_set(error, ERROR_BAD_FILE, "--covariance is for .npy files alone");
        return NULL;
    }
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return formats[i].open(path, error);
    error_set(error, ERROR_BAD_FILE, "%s",
              strcasecmp(extension, ".sigmf") == 0
                  ? "is a SigMF archive; unpack it with tar, and name its .sigmf-meta file"
                  : "a recording's name ends in .npy, .wav, .w64, .rf64, .flac, .sigmf-meta, "
                    ".sigmf-collection or .iq");
    return NULL;
}

recording *recording_open(const char *path, const recording_options *options, doa_error *error) {
    reader *source = open_reader(path, options->covariance_snapshots > 0, error);
    return source ? recording_create(source, options, error) : NULL;
}
