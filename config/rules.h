/* What a row of the table cannot say. Each is the `finish` of the key that it is named for. */
#ifndef CONFIG_RULES_H
#define CONFIG_RULES_H

#include "config/key.h"

/* The owner is a config_array. */
bool finish_name(config_reader *reader, const cJSON *json, void *owner);
bool finish_geometry(config_reader *reader, const cJSON *json, void *owner);
bool finish_channels(config_reader *reader, const cJSON *json, void *owner);
bool finish_calibration(config_reader *reader, const cJSON *json, void *owner);
bool finish_wideband(config_reader *reader, const cJSON *json, void *owner);
bool finish_array(config_reader *reader, const cJSON *json, void *owner);

/* The owner is a config_socket, or the key itself. */
bool finish_secret_key_file(config_reader *reader, const cJSON *json, void *owner);
bool finish_peer_key(config_reader *reader, const cJSON *json, void *owner);
bool finish_host(config_reader *reader, const cJSON *json, void *owner);
bool finish_raw(config_reader *reader, const cJSON *json, void *owner);
bool finish_spectrum_hz(config_reader *reader, const cJSON *json, void *owner);
bool finish_socket(config_reader *reader, const cJSON *json, void *owner);

/* The owner is the config. */
bool finish_arrays(config_reader *reader, const cJSON *json, void *owner);
bool finish_http(config_reader *reader, const cJSON *json, void *owner);

#endif
