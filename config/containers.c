/* Reads and prints objects and lists, by walking the table of keys. */
#include "config/json.h"
#include "config/key.h"

#include <string.h>

/* Room for the largest coupling matrix. */
enum { MAX_OBJECT_FILE_BYTES = 8 << 20 };

bool key_read(config_reader *reader, const config_key *key, const cJSON *json, void *owner) {
    return key->type->read(reader, key, json, owner) &&
           (!key->finish || key->finish(reader, json, owner));
}

static bool applies(const config_key *key, const void *owner) {
    return !key->applies || key->applies(owner);
}

static bool is_known(const config_key *keys, const char *name) {
    while (keys->name && strcmp(keys->name, name) != 0)
        keys++;
    return keys->name;
}

static bool fail_unknown(config_reader *reader, const config_key *keys, const char *name) {
    char known[256] = "";
    for (const config_key *key = keys; key->name; key++) {
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", key->name);
    }
    return reader_fail(reader, name, "unknown key; the keys here are %s", known);
}

static bool check_names(config_reader *reader, const config_key *keys, const cJSON *json) {
    for (const cJSON *member = json->child; member; member = member->next) {
        if (!is_known(keys, member->string))
            return fail_unknown(reader, keys, member->string);
        if (cJSON_GetObjectItemCaseSensitive(json, member->string) != member)
            return reader_fail(reader, member->string, "stated twice");
    }
    return true;
}

static bool read_fallback(config_reader *reader, const config_key *key, void *owner) {
    cJSON *json = config_json_parse(key->fallback, strlen(key->fallback), reader->error);
    bool ok = json && key_read(reader, key, json, owner);
    cJSON_Delete(json);
    return ok;
}

static bool read_member(config_reader *reader, const config_key *key, const cJSON *json,
                        void *owner) {
    if (!applies(key, owner))
        return !json || reader_fail(reader, NULL, "does not apply to this type");
    if (json)
        return key_read(reader, key, json, owner);
    if (key->required)
        return reader_fail(reader, NULL, "is required");
    if (key->fallback)
        return read_fallback(reader, key, owner);
    memset(key_field(key, owner), (int)key->absent, key->size);
    return true;
}

static bool read_object(config_reader *reader, const config_key *key, const cJSON *json,
                        void *owner) {
    if (!cJSON_IsObject(json))
        return reader_fail(reader, NULL, "must be an object");
    if (!check_names(reader, key->keys, json))
        return false;
    for (const config_key *member = key->keys; member->name; member++) {
        size_t mark = reader_enter_key(reader, member->name);
        if (!read_member(reader, member, cJSON_GetObjectItemCaseSensitive(json, member->name),
                         owner))
            return false;
        reader_leave(reader, mark);
    }
    return true;
}

static bool read_object_file(config_reader *reader, const config_key *key, const cJSON *json,
                             void *owner) {
    if (!cJSON_IsString(json))
        return read_object(reader, key, json, owner);
    const char *path = reader_regular_file(reader, json->valuestring);
    if (!path) {
        return false;
    }
    cJSON *content = config_json_load(path, MAX_OBJECT_FILE_BYTES, reader->error);
    bool ok =
        content ? read_object(reader, key, content, owner) : reader_fail_in_file(reader, path);
    cJSON_Delete(content);
    return ok;
}

static bool has_value(const config_key *key, const void *owner) {
    const unsigned char *field = key_field(key, owner);
    for (size_t i = 0; i < key->size; i++)
        if (field[i] != key->absent)
            return true;
    return key->required || key->fallback;
}

static void start_line(config_printer *printer) {
    fprintf(printer->out, "\n%*s", 2 * printer->depth, "");
}

static void print_object(config_printer *printer, const config_key *key, const void *owner) {
    char joint = '{';
    printer->depth++;
    for (const config_key *member = key->keys; member->name; member++) {
        if (!applies(member, owner) || !has_value(member, owner))
            continue;
        fputc(joint, printer->out);
        start_line(printer);
        fprintf(printer->out, "\"%s\": ", member->name);
        member->type->print(printer, member, owner);
        joint = ',';
    }
    printer->depth--;
    start_line(printer);
    fputc('}', printer->out);
}

static bool read_feature(config_reader *reader, const config_key *key, const cJSON *json,
                         void *owner) {
    static const cJSON no_settings = {.type = cJSON_Object};
    if (!cJSON_IsBool(json) && !cJSON_IsObject(json)) {
        return reader_fail(reader, NULL, "must be true, false or an object of settings");
    }
    *(bool *)key_field(key, owner) = !cJSON_IsFalse(json);
    return read_object(reader, key, cJSON_IsObject(json) ? json : &no_settings, owner);
}

static void print_feature(config_printer *printer, const config_key *key, const void *owner) {
    if (*(const bool *)key_field(key, owner)) {
        print_object(printer, key, owner);
    } else {
        fputs("false", printer->out);
    }
}

static bool read_items(config_reader *reader, const config_key *key, const cJSON *json,
                       void *owner) {
    const config_key *item = key->keys;
    char *items = reader_allocate(reader, cJSON_GetArraySize(json), item->size);
    if (!items)
        return false;
    memcpy(key_field(key, owner), &items, sizeof items);
    size_t index = 0;
    for (const cJSON *value = json->child; value; value = value->next, index++) {
        size_t mark = reader_enter_item(reader, index);
        if (!key_read(reader, item, value, items + index * item->size))
            return false;
        reader_leave(reader, mark);
    }
    return true;
}

static const char *items_of(const config_key *key, const void *owner) {
    const char *items;
    memcpy(&items, key_field(key, owner), sizeof items);
    return items;
}

static bool read_list(config_reader *reader, const config_key *key, const cJSON *json,
                      void *owner) {
    int count = cJSON_GetArraySize(json);
    if (!cJSON_IsArray(json) || count < key->min || count > key->max)
        return reader_fail(reader, NULL, "must be a list of %g to %g entries", key->min, key->max);
    *(size_t *)((char *)owner + key->count_offset) = count;
    return read_items(reader, key, json, owner);
}

static void print_list(config_printer *printer, const config_key *key, const void *owner) {
    const config_key *item = key->keys;
    size_t count = *(const size_t *)((const char *)owner + key->count_offset);
    printer->depth++;
    for (size_t i = 0; i < count; i++) {
        fputc(i ? ',' : '[', printer->out);
        start_line(printer);
        item->type->print(printer, item, items_of(key, owner) + i * item->size);
    }
    printer->depth--;
    start_line(printer);
    fputc(']', printer->out);
}

static bool read_per_element(config_reader *reader, const config_key *key, const cJSON *json,
                             void *owner) {
    uint32_t elements = ((const config_array *)owner)->settings.elements;
    if (!cJSON_IsArray(json) || cJSON_GetArraySize(json) != (int)elements)
        return reader_fail(reader, NULL, "must be a list of %u numbers, one for each element",
                           elements);
    return read_items(reader, key, json, owner);
}

static void print_per_element(config_printer *printer, const config_key *key, const void *owner) {
    const config_key *item = key->keys;
    for (size_t i = 0; i < ((const config_array *)owner)->settings.elements; i++) {
        fputs(i ? ", " : "[", printer->out);
        item->type->print(printer, item, items_of(key, owner) + i * item->size);
    }
    fputc(']', printer->out);
}

const value_type object_value = {read_object, print_object};
const value_type object_file_value = {read_object_file, print_object};
const value_type feature_value = {read_feature, print_feature};
const value_type list_value = {read_list, print_list};
const value_type per_element_value = {read_per_element, print_per_element};
