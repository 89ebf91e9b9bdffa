/* Why something failed: a stable code for programs and a sentence for people. */
#ifndef CORE_ERROR_H
#define CORE_ERROR_H

#include <stdbool.h>

/* Users see these codes by name, so a name never changes its meaning. */
typedef enum {
    ERROR_NONE,
    ERROR_BAD_HEADER,
    ERROR_TRUNCATED,
    ERROR_UNKNOWN_ARRAY,
    ERROR_WRONG_CHANNELS,
    ERROR_WRONG_SAMPLE_TYPE,
    ERROR_BAD_FREQUENCY,
    ERROR_BAD_SAMPLES,
    ERROR_TOO_FEW_SNAPSHOTS,
    ERROR_TOO_LARGE,
    ERROR_BAD_CONFIG,
    ERROR_BAD_FILE,
    ERROR_NO_MEMORY,
    ERROR_SYSTEM,
    ERROR_BAD_EXTENSION,
    ERROR_BAD_NOTICE,
} doa_error_code;

typedef struct {
    doa_error_code code;
    char message[380];
} doa_error;

/* Fills in `error` and returns false, so that a failing function can end on it. */
__attribute__((format(printf, 3, 4))) bool error_set(doa_error *error, doa_error_code code,
                                                     const char *format, ...);
bool error_no_memory(doa_error *error);
const char *error_code_name(doa_error_code code);

#endif
