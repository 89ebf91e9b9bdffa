#include "proto/recording/sigmf_files.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JSON_BYTES = 64 << 20 };

sigmf_path sigmf_sibling(const char *path, const char *name, const char *extension) {
    sigmf_path sibling;
    const char *dot = strrchr(path, '.');
    int kept = (int)((name ? basename(path) : dot) - path);
    snprintf(sibling.text, sizeof sibling.text, "%.*s%s%s", kept, path, name ? name : "",
             extension);
    if (isupper((unsigned char)dot[1])) {
        for (char *c = strchr(sibling.text, '\0') - strlen(extension); *c; c++) {
            *c = (char)toupper((unsigned char)*c);
        }
    }
    return sibling;
}

static cJSON *parse_file(const sample_file *file, doa_error *error) {
    if (file->bytes > MAX_JSON_BYTES) {
        error_set(error, ERROR_BAD_FILE, "is above the limit of 64 MiB for metadata");
        return NULL;
    }
    cJSON *json = NULL;
    char *text = calloc(file->bytes + 1, 1);
    if (!text) {
        error_no_memory(error);
    } else if (sample_file_read_bytes(file, 0, file->bytes, text, error)) {
        const char *end = text;
        errno = 0;
        json = cJSON_ParseWithOpts(text, &end, true);
        if (!json && errno == ENOMEM) {
            error_no_memory(error);
        } else if (!json) {
            error_set(error, ERROR_BAD_FILE, "is not valid JSON at byte %td", end - text);
        }
    }
    free(text);
    return json;
}

bool sigmf_open_file(const archive_index *archive, const char *path, sample_file *out,
                     doa_error *error) {
    return archive ? archive_index_open_member(archive, path, out, error)
                   : sample_file_open(out, path, error);
}

cJSON *sigmf_load_json(const archive_index *archive, const char *path, doa_error *error) {
    sample_file file = {0};
    cJSON *json = sigmf_open_file(archive, path, &file, error) ? parse_file(&file, error) : NULL;
    sample_file_close(&file);
    return json;
}
