/* Any text is either refused with a message, or gives finite positions within the limit. */
#include "config/survey.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static survey found;
    doa_error error = {0};
    char *text = strndup((const char *)data, bytes);
    if (survey_parse(text, bytes % 2 == 0, &found, &error)) {
        assert(found.count <= MAX_ELEMENTS);
        for (size_t i = 0; i < 3 * found.count; i++) {
            assert(isfinite(found.points[i / 3][i % 3]));
        }
    } else {
        assert(error.code == ERROR_BAD_CONFIG && error.message[0] != '\0');
    }
    free(text);
    return 0;
}
