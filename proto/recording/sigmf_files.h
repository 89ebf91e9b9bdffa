/* Finds and opens the files that belong to a SigMF recording or collection. */
#ifndef PROTO_RECORDING_SIGMF_FILES_H
#define PROTO_RECORDING_SIGMF_FILES_H

#include "proto/recording/archive_index.h"

#include <cjson/cJSON.h>
#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} sigmf_path;

/* The file `name` + `extension` in the folder of `path`, or with no `name`, `path` with that
 * extension. An extension in upper case gives one in upper case. */
sigmf_path sigmf_sibling(const char *path, const char *name, const char *extension);
/* In the archive, or on disk where that is NULL. It can be closed whether or not this succeeds. */
bool sigmf_open_file(const archive_index *archive, const char *path, sample_file *out,
                     doa_error *error);
cJSON *sigmf_load_json(const archive_index *archive, const char *path, doa_error *error);

#endif
