/* Answers, encoded as messages that are ready to go to every output of one encoding.
 * Sending a bagful in a burst wakes ZeroMQ's thread once, and not for each message. */
#ifndef DAEMON_MAILBAG_H
#define DAEMON_MAILBAG_H

#include "config/config.h"
#include "core/answer.h"

enum { MAILBAG_LETTERS = 256, MAILBAG_BYTES = 256 << 10 };

typedef struct {
    const char *topic, *body;
    size_t topic_bytes, body_bytes;
    size_t answers;
} letter;

typedef struct {
    size_t count;
    letter letters[MAILBAG_LETTERS];
    char bytes[MAILBAG_BYTES];
} mailbag;

/* Empties the bag, encodes as many answers as fit, and returns how many: at least one. */
size_t mailbag_pack(mailbag *self, config_encoding encoding, const doa_answer *answers,
                    size_t count);

#endif
