/* A row of the table of keys, and the types of value that a key can have. */
#ifndef CONFIG_KEY_H
#define CONFIG_KEY_H

#include "config/reader.h"

#include <cjson/cJSON.h>

typedef struct config_key config_key;

typedef struct {
    FILE *out;
    int depth;
} config_printer;

/* `owner` is the struct that a key's offsets count from: the config, or an item of a list. */
typedef struct {
    bool (*read)(config_reader *reader, const config_key *key, const cJSON *json, void *owner);
    void (*print)(config_printer *printer, const config_key *key, const void *owner);
} value_type;

/* The byte that fills the field of a key that is left out and has no default. */
typedef enum { ABSENT_ZERO = 0x00, ABSENT_NAN = 0xff } absent_byte;

struct config_key {
    const char *name;
    const value_type *type;
    size_t offset, size; /* of the field; for an object, of one that shows whether it is there */

    const char *fallback; /* the default, as JSON */
    bool required;
    absent_byte absent;
    bool (*applies)(const void *owner); /* NULL for always; sees the rows above this one */

    double min, max; /* of a number, of a list's length, or of an index into `words` */
    bool below_max;
    bool or_auto; /* the word "auto" stands for 0 */
    const char *const *words;
    const config_key *keys; /* an object's, up to one with no name; or a list's item */
    size_t count_offset;    /* of a list's size_t */

    /* Once the value is read: checks what a row cannot say, and fills in what follows from it. */
    bool (*finish)(config_reader *reader, const cJSON *json, void *owner);
};

/* Each with its field. */
extern const value_type boolean_value;     /* bool */
extern const value_type integer_value;     /* uint32_t */
extern const value_type number_value;      /* double */
extern const value_type choice_value;      /* an enum */
extern const value_type string_value;      /* const char * */
extern const value_type point_value;       /* double[3], or a complex number's double[2] */
extern const value_type range_value;       /* angle_range */
extern const value_type band_value;        /* band_list */
extern const value_type subarray_value;    /* a config_array's smoothing */
extern const value_type object_value;      /* its keys' fields, in the same owner */
extern const value_type object_file_value; /* the same, which may also stand in a file */
extern const value_type feature_value;     /* a bool; true, or an object of its settings */
extern const value_type list_value;        /* a pointer and a count */
extern const value_type points_value;      /* the same, of points that may stand in a CSV file */
extern const value_type per_element_value; /* a pointer in a config_array */
extern const value_type matrix_value;      /* the same, with a row for each element */

extern const config_key config_root;

bool key_read(config_reader *reader, const config_key *key, const cJSON *json, void *owner);

static inline void *key_field(const config_key *key, const void *owner) {
    return (char *)owner + key->offset;
}

#endif
