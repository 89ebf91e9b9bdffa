#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(doa_error *error, doa_error_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->code = code;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_no_memory(doa_error *error) {
    return error_set(error, ERROR_NO_MEMORY, "out of memory");
}

const char *error_code_name(doa_error_code code) {
    static const char *const names[] = {
        [ERROR_NONE] = "none",
        [ERROR_BAD_HEADER] = "bad_header",
        [ERROR_TRUNCATED] = "truncated",
        [ERROR_UNKNOWN_ARRAY] = "unknown_array",
        [ERROR_WRONG_CHANNELS] = "wrong_channels",
        [ERROR_WRONG_SAMPLE_TYPE] = "wrong_sample_type",
        [ERROR_BAD_FREQUENCY] = "bad_frequency",
        [ERROR_BAD_SAMPLES] = "bad_samples",
        [ERROR_TOO_FEW_SNAPSHOTS] = "too_few_snapshots",
        [ERROR_TOO_LARGE] = "too_large",
        [ERROR_BAD_CONFIG] = "bad_config",
        [ERROR_BAD_FILE] = "bad_file",
        [ERROR_NO_MEMORY] = "no_memory",
        [ERROR_SYSTEM] = "system",
        [ERROR_BAD_EXTENSION] = "bad_extension",
        [ERROR_BAD_NOTICE] = "bad_notice",
    };
    return names[code];
}
