/* Finds and opens the files that belong to a SigMF recording or collection. */
#ifndef PROTO_RECORDING_SIGMF_FILES_H
#define PROTO_RECORDING_SIGMF_FILES_H

#include "core/error.h"

#include <cjson/cJSON.h>
#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} sigmf_path;

/* The file `name` + `extension` in the folder of `path`, or with no `name`, `path` with that
 * extension. An extension in upper case gives one in upper case. */
sigmf_path sigmf_sibling(const char *path, const char *name, const char *extension);
cJSON *sigmf_load_json(const char *path, doa_error *error);
/* Puts the file's name in front of the message, and returns false. */
bool sigmf_blame(const char *path, doa_error *error);

#endif
