#include "tests/support/config_text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

doa_config *try_config(const char *text, doa_error *error) {
    char *json = strdup(text);
    assert_non_null(json);
    for (char *c = json; c && (c = strchr(c, '\''));)
        *c = '"';
    doa_config *config = config_parse(json, strlen(text), "/site", error);
    free(json);
    return config;
}

doa_config *valid_config(const char *text) {
    doa_error error;
    doa_config *config = try_config(text, &error);
    if (!config)
        fail_msg("%s\nin %.500s", error.message, text);
    return config;
}

char *printed_config(const doa_config *config) {
    char *text = NULL;
    size_t bytes;
    doa_error error;
    FILE *out = open_memstream(&text, &bytes);
    assert_true(config_print(config, out, &error));
    fclose(out);
    return text;
}
