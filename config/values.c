/* Reads and prints the values that fit on a line. */
#include "config/key.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_word(const cJSON *json, const char *word) {
    return cJSON_IsString(json) && strcmp(json->valuestring, word) == 0;
}

static bool is_in_range(const config_key *key, const cJSON *json) {
    return cJSON_IsNumber(json) && json->valuedouble >= key->min &&
           (key->below_max ? json->valuedouble < key->max : json->valuedouble <= key->max);
}

static bool is_whole_in_range(const config_key *key, const cJSON *json) {
    return is_in_range(key, json) && json->valuedouble == floor(json->valuedouble);
}

static bool is_tuple(const cJSON *json, int length) {
    return cJSON_IsArray(json) && cJSON_GetArraySize(json) == length;
}

static bool expect(config_reader *reader, const config_key *key, const char *what) {
    return reader_fail(reader, NULL, "must be %s%s from %.10g to %s%.10g",
                       key->or_auto ? "\"auto\" or " : "", what, key->min,
                       key->below_max ? "below " : "", key->max);
}

/* With the fewest digits that read back as the same number, which cJSON does not promise. */
static void write_number(FILE *out, double value) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    fputs(text, out);
}

static void write_tuple(FILE *out, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "[", out);
        write_number(out, values[i]);
    }
    fputc(']', out);
}

static void write_number_or_auto(FILE *out, const config_key *key, double value) {
    if (key->or_auto && value == 0)
        fputs("\"auto\"", out);
    else
        write_number(out, value);
}

static bool read_boolean(config_reader *reader, const config_key *key, const cJSON *json,
                         void *owner) {
    *(bool *)key_field(key, owner) = cJSON_IsTrue(json);
    return cJSON_IsBool(json) || reader_fail(reader, NULL, "must be true or false");
}

static void print_boolean(config_printer *printer, const config_key *key, const void *owner) {
    fputs(*(const bool *)key_field(key, owner) ? "true" : "false", printer->out);
}

static bool read_integer(config_reader *reader, const config_key *key, const cJSON *json,
                         void *owner) {
    if (!is_whole_in_range(key, json))
        return (key->or_auto && is_word(json, "auto")) || expect(reader, key, "a whole number");
    *(uint32_t *)key_field(key, owner) = (uint32_t)json->valuedouble;
    return true;
}

static void print_integer(config_printer *printer, const config_key *key, const void *owner) {
    write_number_or_auto(printer->out, key, *(const uint32_t *)key_field(key, owner));
}

static bool read_number(config_reader *reader, const config_key *key, const cJSON *json,
                        void *owner) {
    if (!is_in_range(key, json))
        return (key->or_auto && is_word(json, "auto")) || expect(reader, key, "a number");
    *(double *)key_field(key, owner) = json->valuedouble;
    return true;
}

static void print_number(config_printer *printer, const config_key *key, const void *owner) {
    write_number_or_auto(printer->out, key, *(const double *)key_field(key, owner));
}

static bool read_choice(config_reader *reader, const config_key *key, const cJSON *json,
                        void *owner) {
    char choices[160] = "";
    unsigned first = (unsigned)key->min, last = (unsigned)key->max;
    for (unsigned i = first; i <= last; i++) {
        if (is_word(json, key->words[i])) {
            *(unsigned *)key_field(key, owner) = i;
            return true;
        }
        size_t used = strlen(choices);
        const char *joint = i == last ? " or " : ", ";
        snprintf(choices + used, sizeof choices - used, "%s\"%s\"", i == first ? "" : joint,
                 key->words[i]);
    }
    return reader_fail(reader, NULL, "must be %s", choices);
}

static void print_choice(config_printer *printer, const config_key *key, const void *owner) {
    fprintf(printer->out, "\"%s\"", key->words[*(const unsigned *)key_field(key, owner)]);
}

static bool read_string(config_reader *reader, const config_key *key, const cJSON *json,
                        void *owner) {
    if (!cJSON_IsString(json) || !json->valuestring[0])
        return reader_fail(reader, NULL, "must be a string that is not empty");
    const char **field = key_field(key, owner);
    *field = reader_format(reader, "%s", json->valuestring);
    return *field;
}

static void print_string(config_printer *printer, const config_key *key, const void *owner) {
    fputc('"', printer->out);
    for (const char *c = *(const char *const *)key_field(key, owner); *c; c++) {
        if ((unsigned char)*c < ' ')
            fprintf(printer->out, "\\u%04x", *c);
        else
            fprintf(printer->out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    }
    fputc('"', printer->out);
}

static bool read_point(config_reader *reader, const config_key *key, const cJSON *json,
                       void *owner) {
    double *point = key_field(key, owner);
    int axes = (int)(key->size / sizeof *point);
    for (int axis = 0; axis < axes; axis++) {
        const cJSON *coordinate = cJSON_GetArrayItem(json, axis);
        if (!is_tuple(json, axes) || !is_in_range(key, coordinate))
            return expect(reader, key,
                          axes == 3 ? "[x, y, z], each a number"
                                    : "[real, imaginary], each a number");
        point[axis] = coordinate->valuedouble;
    }
    return true;
}

static void print_point(config_printer *printer, const config_key *key, const void *owner) {
    write_tuple(printer->out, key_field(key, owner), key->size / sizeof(double));
}

static bool read_range(config_reader *reader, const config_key *key, const cJSON *json,
                       void *owner) {
    const cJSON *from = is_tuple(json, 2) ? json->child : json;
    const cJSON *to = is_tuple(json, 2) ? json->child->next : json;
    if (!is_in_range(key, from) || !is_in_range(key, to))
        return expect(reader, key, "[from, to] or one fixed angle, in degrees");
    *(angle_range *)key_field(key, owner) = (angle_range){from->valuedouble, to->valuedouble};
    return true;
}

static void print_range(config_printer *printer, const config_key *key, const void *owner) {
    const angle_range *range = key_field(key, owner);
    if (range->from_deg == range->to_deg)
        write_number(printer->out, range->from_deg);
    else
        write_tuple(printer->out, (double[]){range->from_deg, range->to_deg}, 2);
}

static bool read_bands(config_reader *reader, const config_key *key, const cJSON *json,
                       void *owner) {
    const char *form = "[low, high] in hertz, or a list of up to 256 of those";
    band_list *bands = key_field(key, owner);
    bands->is_list = cJSON_IsArray(json) && cJSON_IsArray(json->child);
    bands->count = bands->is_list ? (uint32_t)cJSON_GetArraySize(json) : 1;
    if (bands->count > MAX_BANDS) {
        return expect(reader, key, form);
    }
    bands->edges_hz = reader_allocate(reader, bands->count, sizeof *bands->edges_hz);
    const cJSON *band = bands->is_list ? json->child : json;
    for (uint32_t i = 0; bands->edges_hz && i < bands->count; i++, band = band->next) {
        if (!is_tuple(band, 2) || !is_in_range(key, band->child) ||
            !is_in_range(key, band->child->next) ||
            band->child->valuedouble >= band->child->next->valuedouble) {
            return expect(reader, key, form);
        }
        bands->edges_hz[i][0] = band->child->valuedouble;
        bands->edges_hz[i][1] = band->child->next->valuedouble;
    }
    return bands->edges_hz;
}

static void print_bands(config_printer *printer, const config_key *key, const void *owner) {
    const band_list *bands = key_field(key, owner);
    for (uint32_t i = 0; i < bands->count; i++) {
        fputs(i > 0 ? ", " : (bands->is_list ? "[" : ""), printer->out);
        write_tuple(printer->out, bands->edges_hz[i], 2);
    }
    fputs(bands->is_list ? "]" : "", printer->out);
}

static bool read_subarray(config_reader *reader, const config_key *key, const cJSON *json,
                          void *owner) {
    config_array *array = owner;
    config_shape type = array->geometry.type;
    array->settings.smoothing_rows = 1;
    /* Other geometries take either form, so that `settings_complete` can say why they fail. */
    if (type == GEOMETRY_ULA || (type != GEOMETRY_URA && !cJSON_IsArray(json)))
        return read_integer(reader, key, json, owner);

    if (!is_tuple(json, 2) || !is_whole_in_range(key, json->child) ||
        !is_whole_in_range(key, json->child->next))
        return expect(reader, key, "[columns, rows] for a ura, each a whole number");
    array->settings.smoothing_columns = (uint32_t)json->child->valuedouble;
    array->settings.smoothing_rows = (uint32_t)json->child->next->valuedouble;
    return true;
}

static void print_subarray(config_printer *printer, const config_key *key, const void *owner) {
    const config_array *array = owner;
    if (array->geometry.type == GEOMETRY_ULA)
        print_integer(printer, key, owner);
    else
        write_tuple(printer->out,
                    (double[]){array->settings.smoothing_columns, array->settings.smoothing_rows},
                    2);
}

const value_type boolean_value = {read_boolean, print_boolean};
const value_type integer_value = {read_integer, print_integer};
const value_type number_value = {read_number, print_number};
const value_type choice_value = {read_choice, print_choice};
const value_type string_value = {read_string, print_string};
const value_type point_value = {read_point, print_point};
const value_type range_value = {read_range, print_range};
const value_type band_value = {read_bands, print_bands};
const value_type subarray_value = {read_subarray, print_subarray};
