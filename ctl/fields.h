/* Looks values up in the daemon's JSON, any of which may be left out. */
#ifndef CTL_FIELDS_H
#define CTL_FIELDS_H

#include <cjson/cJSON.h>
#include <math.h>
#include <stdio.h>

static inline const cJSON *field_of(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* NaN where there is none. */
static inline double number_of(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(field_of(object, key));
}

/* Empty where there is none. */
static inline const char *text_of(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(field_of(object, key));
    return text ? text : "";
}

/* A cell of a table, with a dash for NaN. */
static inline void print_cell(int width, int decimals, double value) {
    if (isnan(value))
        printf("%*s", width, "-");
    else
        printf("%*.*f", width, decimals, value);
}

#endif
