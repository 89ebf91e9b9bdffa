/* The rules for CURVE keys. No message repeats a value, which might be a misplaced secret. */
#include "config/rules.h"

#include <string.h>
#include <zmq.h>

bool config_is_key(const char *text) {
    uint8_t bytes[CURVE_KEY_LENGTH * 4 / 5];
    return strlen(text) == CURVE_KEY_LENGTH && zmq_z85_decode(bytes, text) != NULL;
}

bool finish_peer_key(config_reader *reader, const cJSON *json, void *owner) {
    (void)owner;
    return config_is_key(json->valuestring) ||
           reader_fail(reader, NULL,
                       "must be a public key of %d Z85 characters, as from doactl keygen",
                       CURVE_KEY_LENGTH);
}

bool finish_secret_key_file(config_reader *reader, const cJSON *json, void *owner) {
    /* A relative path can be valid Z85 too, but seldom has the signs that nearly every key has. */
    const char *path = json->valuestring;
    if (path[0] != '/' && config_is_key(path) && strpbrk(path, ":+=^!*?&<>()[]{}@%$#"))
        return reader_fail(reader, NULL, "must be the path of a file, not the key itself");
    config_curve *curve = &((config_socket *)owner)->curve;
    curve->secret_key_file = reader_absolute_path(reader, path);
    return curve->secret_key_file;
}
