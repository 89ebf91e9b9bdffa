#include "daemon/mailbag.h"

#include "proto/binary.h"
#include "proto/json.h"

/* A binary message ends once it is this long, which bounds what a slow reader's queue holds. */
enum { BINARY_BODY_BYTES = 16 << 10 };
enum { LETTER_MAX_BYTES = ANSWER_TOPIC_MAX_BYTES + ANSWER_JSON_MAX_BYTES };

static_assert(BINARY_BODY_BYTES + ANSWER_BINARY_MAX_BYTES <= ANSWER_JSON_MAX_BYTES, "letter size");
static_assert((int)LETTER_MAX_BYTES <= MAILBAG_BYTES, "a letter always fits an empty bag");

static bool shares_topic(const doa_answer *answer, const doa_answer *first) {
    return answer->error.code == ERROR_NONE && answer->array_name == first->array_name;
}

static letter write_letter(char *out, config_encoding encoding, const doa_answer *answers,
                           size_t count) {
    letter written = {.topic = out, .topic_bytes = answer_write_topic(answers, out)};
    char *body = out + written.topic_bytes;
    written.body = body;
    if (encoding == ENCODING_JSON || answers->error.code != ERROR_NONE) {
        written.body_bytes = answer_write_json(answers, body);
        written.answers = 1;
        return written;
    }
    while (written.answers < count && written.body_bytes < BINARY_BODY_BYTES &&
           shares_topic(&answers[written.answers], answers))
        written.body_bytes +=
            answer_write_binary(&answers[written.answers++], (uint8_t *)body + written.body_bytes);
    return written;
}

size_t mailbag_pack(mailbag *self, config_encoding encoding, const doa_answer *answers,
                    size_t count) {
    size_t packed = 0, used = 0;
    self->count = 0;
    while (packed < count && self->count < MAILBAG_LETTERS &&
           used + LETTER_MAX_BYTES <= MAILBAG_BYTES) {
        letter next = write_letter(self->bytes + used, encoding, answers + packed, count - packed);
        self->letters[self->count++] = next;
        packed += next.answers;
        used += next.topic_bytes + next.body_bytes;
    }
    return packed;
}
