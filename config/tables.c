/* Reads and prints the values that are tables of numbers. */
#include "config/json.h"
#include "config/key.h"
#include "config/survey.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SURVEY_BYTES = 1 << 20 };

static bool load_survey(const char *path, bool in_metres, survey *out, doa_error *error) {
    size_t bytes;
    char *text = config_text_load(path, MAX_SURVEY_BYTES, &bytes, error);
    bool loaded = text != NULL &&
                  (strlen(text) == bytes ? survey_parse(text, in_metres, out, error)
                                         : error_set(error, ERROR_BAD_CONFIG,
                                                     "a NUL byte; save the file as CSV in UTF-8"));
    free(text);
    return loaded;
}

/* A file's points go the way of those in the config, and meet the same checks. */
static bool read_points(config_reader *reader, const config_key *key, const cJSON *json,
                        void *owner) {
    if (!cJSON_IsString(json)) {
        return list_value.read(reader, key, json, owner);
    }
    const char *path = reader_regular_file(reader, json->valuestring);
    survey found = {0};
    if (path == NULL) {
        return false;
    }
    if (!load_survey(path, strstr(key->name, "_wavelengths") == NULL, &found, reader->error)) {
        return reader_fail_in_file(reader, path);
    }
    cJSON *points = cJSON_CreateArray();
    bool read = points != NULL;
    for (size_t i = 0; read && i < found.count; i++) {
        read = cJSON_AddItemToArray(points, cJSON_CreateDoubleArray(found.points[i], 3));
    }
    read = read ? list_value.read(reader, key, points, owner) : error_no_memory(reader->error);
    cJSON_Delete(points);
    return read;
}

static void print_points(config_printer *printer, const config_key *key, const void *owner) {
    list_value.print(printer, key, owner);
}

static bool is_list_of(const cJSON *json, uint32_t count) {
    return cJSON_IsArray(json) && cJSON_GetArraySize(json) == (int)count;
}

static bool read_row(config_reader *reader, const config_key *entry, const cJSON *json,
                     uint32_t size, char *row) {
    if (!is_list_of(json, size)) {
        return reader_fail(reader, NULL, "must be a list of %u entries, one for each element",
                           size);
    }
    size_t index = 0;
    for (const cJSON *value = json->child; value != NULL; value = value->next, index++) {
        size_t mark = reader_enter_item(reader, index);
        if (!key_read(reader, entry, value, row + index * entry->size)) {
            return false;
        }
        reader_leave(reader, mark);
    }
    return true;
}

static bool read_matrix(config_reader *reader, const config_key *key, const cJSON *json,
                        void *owner) {
    uint32_t size = ((const config_array *)owner)->settings.elements;
    if (size > key->max) {
        return reader_fail(reader, NULL, "is for arrays of up to %g elements", key->max);
    }
    if (!is_list_of(json, size)) {
        return reader_fail(reader, NULL, "must be a list of %u rows, one for each element", size);
    }
    size_t row_bytes = size * key->keys->size;
    char *rows = reader_allocate(reader, size, row_bytes);
    memcpy(key_field(key, owner), &rows, sizeof rows);
    size_t index = 0;
    for (const cJSON *row = json->child; rows != NULL && row != NULL; row = row->next, index++) {
        size_t mark = reader_enter_item(reader, index);
        if (!read_row(reader, key->keys, row, size, rows + index * row_bytes)) {
            return false;
        }
        reader_leave(reader, mark);
    }
    return rows != NULL;
}

static void print_matrix(config_printer *printer, const config_key *key, const void *owner) {
    size_t size = ((const config_array *)owner)->settings.elements;
    const char *entries;
    memcpy(&entries, key_field(key, owner), sizeof entries);
    for (size_t i = 0; i < size * size; i++) {
        if (i % size == 0) {
            fprintf(printer->out, "%s\n%*s[", i > 0 ? "]," : "[", 2 * printer->depth + 2, "");
        } else {
            fputs(", ", printer->out);
        }
        key->keys->type->print(printer, key->keys, entries + i * key->keys->size);
    }
    fprintf(printer->out, "]\n%*s]", 2 * printer->depth, "");
}

const value_type points_value = {read_points, print_points};
const value_type matrix_value = {read_matrix, print_matrix};
