#include "config/json.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SYNTAX_HINT[] = "not valid JSON, which has no comments, trailing commas or NaN";

static cJSON *fail_at(const char *text, const char *place, const char *cause, doa_error *error) {
    size_t line = 1, column = 1;
    for (; text < place; text++) {
        bool continues_character = (*text & 0xc0) == 0x80;
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + !continues_character;
    }
    error_set(error, ERROR_BAD_CONFIG, "line %zu, column %zu: %s", line, column, cause);
    return NULL;
}

static bool is_code_point(const char *digits, const char *end) {
    for (int i = 0; i < 4; i++)
        if (digits + i >= end || !isxdigit((unsigned char)digits[i]))
            return false;
    return memcmp(digits, "0000", 4) != 0;
}

/* cJSON reads a malformed \u as NUL, which silently cuts its string short. */
static const char *find_bad_escape(const char *text, const char *end) {
    for (; end - text >= 2; text += *text == '\\' ? 2 : 1)
        if (text[0] == '\\' && text[1] == 'u' && !is_code_point(text + 2, end))
            return text;
    return NULL;
}

cJSON *config_json_parse(const char *text, size_t bytes, doa_error *error) {
    const char *end = memchr(text, '\0', bytes);
    if (end)
        return fail_at(text, end, "a NUL byte; save the file as UTF-8 text", error);
    end = find_bad_escape(text, text + bytes);
    if (end)
        return fail_at(text, end, "\\u needs four hex digits, and not 0000", error);

    end = text;
    errno = 0;
    cJSON *json = cJSON_ParseWithLengthOpts(text, bytes, &end, false);
    if (!json && errno == ENOMEM) {
        error_no_memory(error);
        return NULL;
    }
    if (!json)
        return fail_at(text, end, bytes ? SYNTAX_HINT : "the file is empty", error);

    while (end < text + bytes && strchr(" \t\r\n", *end))
        end++;
    if (end == text + bytes)
        return json;
    cJSON_Delete(json);
    return fail_at(text, end, "text after the end of the JSON", error);
}

static void *fail_with_errno(doa_error *error) {
    error_set(error, errno == ENOMEM ? ERROR_NO_MEMORY : ERROR_BAD_CONFIG, "%s", strerror(errno));
    return NULL;
}

static char *read_stream(FILE *file, size_t max_bytes, size_t *bytes, doa_error *error) {
    char *text = malloc(max_bytes + 1);
    if (!text) {
        return fail_with_errno(error);
    }
    *bytes = fread(text, 1, max_bytes + 1, file);
    if (ferror(file)) {
        fail_with_errno(error);
    } else if (*bytes > max_bytes) {
        error_set(error, ERROR_BAD_CONFIG, "larger than the limit of %zu MiB", max_bytes >> 20);
    } else {
        text[*bytes] = '\0';
        return text;
    }
    free(text);
    return NULL;
}

char *config_text_load(const char *path, size_t max_bytes, size_t *bytes, doa_error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return fail_with_errno(error);
    }
    char *text = read_stream(file, max_bytes, bytes, error);
    fclose(file);
    return text;
}

cJSON *config_json_load(const char *path, size_t max_bytes, doa_error *error) {
    size_t bytes;
    char *text = config_text_load(path, max_bytes, &bytes, error);
    cJSON *json = text ? config_json_parse(text, bytes, error) : NULL;
    free(text);
    return json;
}
