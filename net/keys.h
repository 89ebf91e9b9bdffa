/* CURVE keys, as Z85 text. */
#ifndef NET_KEYS_H
#define NET_KEYS_H

#include "config/config.h"

typedef struct {
    char text[CURVE_KEY_LENGTH + 1];
} curve_key;

typedef struct {
    curve_key public_key, secret_key;
} key_pair;

/* Reads a file that holds one secret key. No message shows what the file holds. */
bool key_pair_load(const char *path, key_pair *keys, doa_error *error);

#endif
