/* Configs for tests, written with ' for " so that they need no escapes. */
#ifndef TESTS_SUPPORT_CONFIG_TEXT_H
#define TESTS_SUPPORT_CONFIG_TEXT_H

#include "config/config.h"

#define LINE_OF_8                                                                                  \
    "'frequency_hz': 1e9, 'geometry': {'type': 'ula', 'elements': 8, 'spacing_m': 0.1}"
#define ANY_PUBLIC_KEY "0123456789abcdefghij:+=^!.-*?&ABCDEFGHIJ"
#define WITH_ARRAY(keys) "{'arrays': [{" keys "}]}"
#define WITH_TOP(keys) "{'arrays': [{" LINE_OF_8 "}], " keys "}"

/* Relative paths start at /site. */
doa_config *try_config(const char *text, doa_error *error);
/* Fails the test unless the config is valid. */
doa_config *valid_config(const char *text);
/* The caller frees the text. */
char *printed_config(const doa_config *config);

#endif
