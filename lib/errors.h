/* The project's errors as the public header gives them. */
#ifndef LIB_ERRORS_H
#define LIB_ERRORS_H

#include "core/error.h"
#include "include/doad.h"

#include <stdio.h>

/* Both return false. The clients fail with ERROR_NONE when they are interrupted. */
static inline bool fail_as(const char *code, const char *message, doad_error *error) {
    if (error != NULL) {
        error->code = code;
        snprintf(error->message, sizeof error->message, "%s", message);
    }
    return false;
}

static inline bool fail_with(const doa_error *cause, doad_error *error) {
    return cause->code == ERROR_NONE ? fail_as("interrupted", "the wait was interrupted", error)
                                     : fail_as(error_code_name(cause->code), cause->message, error);
}

#endif
