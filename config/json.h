/* Text to a JSON tree, more strictly than cJSON does by itself. The caller deletes the tree. */
#ifndef CONFIG_JSON_H
#define CONFIG_JSON_H

#include "core/error.h"

#include <cjson/cJSON.h>

cJSON *config_json_parse(const char *text, size_t bytes, doa_error *error);
/* The messages of these two do not name the file. The caller frees the text, which ends in a NUL.
 */
char *config_text_load(const char *path, size_t max_bytes, size_t *bytes, doa_error *error);
cJSON *config_json_load(const char *path, size_t max_bytes, doa_error *error);

#endif
