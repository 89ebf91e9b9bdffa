/* Any message gets at least one answer, its samples lie inside it, and its errors are JSON. */
#include "proto/frames.h"
#include "proto/json.h"

#include <assert.h>
#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>

/* Cuts the input into the message's parts. */
static const char CUT[] = "|cut|";

static void check_error(const doa_answer *answer) {
    static char text[ANSWER_JSON_MAX_BYTES];
    cJSON *json = cJSON_ParseWithLength(text, answer_write_json(answer, text));
    assert(cJSON_IsString(cJSON_GetObjectItem(json, "error")));
    cJSON_Delete(json);
}

static size_t read_part(frame_reader *reader, const uint8_t *data, size_t bytes, bool more_parts) {
    /* A copy of its own, so that ASan sees a read past the part's end. */
    uint8_t *part = malloc(bytes);
    memcpy(part, data, bytes);
    frame_reader_feed(reader, part, bytes, more_parts);

    size_t answers = 0;
    for (doa_answer answer = {0}; frame_reader_next(reader, &answer); answers++) {
        if (answer.error.code != ERROR_NONE) {
            check_error(&answer);
            continue;
        }
        if (answer.frame.kind == FRAME_POSE) {
            continue;
        }
        size_t start = (const uint8_t *)answer.frame.samples - part;
        size_t payload = frame_payload_bytes(&answer.frame);
        assert(payload > 0 && start < bytes && payload <= bytes - start);
    }
    free(part);
    return answers;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    const uint8_t *end = data + bytes, *cut;
    frame_reader reader = {0};
    size_t answers = 0;
    for (; (cut = memmem(data, end - data, CUT, strlen(CUT))); data = cut + strlen(CUT))
        answers += read_part(&reader, data, cut - data, true);
    answers += read_part(&reader, data, end - data, false);
    assert(answers > 0);
    return 0;
}
