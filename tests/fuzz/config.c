/* Any text is either refused in one line, or prints as a config that prints the same again. */
#include "config/config.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool is_parsing;

FILE *__real_fopen(const char *path, const char *mode);

/* libFuzzer's own files open as usual. */
FILE *__wrap_fopen(const char *path, const char *mode) {
    static char calibration[] = "{\"gain_db\": [0, 1, 2, 3]}";
    return is_parsing ? fmemopen(calibration, strlen(calibration), "r") : __real_fopen(path, mode);
}

static char *parse_and_print(const char *text, size_t bytes) {
    doa_error error = {0};
    is_parsing = true;
    doa_config *config = config_parse(text, bytes, "/site", &error);
    is_parsing = false;
    if (!config) {
        assert(error.code == ERROR_BAD_CONFIG && error.message[0] && !strchr(error.message, '\n'));
        return NULL;
    }
    char *printed = NULL;
    FILE *out = open_memstream(&printed, &bytes);
    bool ok = config_print(config, out, &error);
    assert(ok);
    fclose(out);
    config_destroy(config);
    return printed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    char *first = parse_and_print((const char *)data, bytes);
    if (!first)
        return 0;
    char *second = parse_and_print(first, strlen(first));
    assert(second && strcmp(first, second) == 0);
    free(first);
    free(second);
    return 0;
}
