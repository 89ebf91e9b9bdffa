/* Decides when a stop has read all that had arrived. */
#ifndef DAEMON_ENDING_H
#define DAEMON_ENDING_H

#include "daemon/units.h"

#include <stdbool.h>

/* This much silence is the end. Senders that go on never give it, but once the inputs have been
 * empty for a second in all, whatever was queued before the stop is in. */
enum { ENDING_SILENCE_MS = 200, ENDING_EMPTY_MS = 1000 };

/* Starts as zeros. */
typedef struct {
    int64_t silent_ns, empty_ns;
} ending;

/* Notes a wait on inputs that were all empty, and returns whether the stop has caught up. */
static inline bool ending_note_wait(ending *self, int64_t waited_ns, bool message_came) {
    self->empty_ns += waited_ns;
    self->silent_ns = message_came ? 0 : self->silent_ns + waited_ns;
    return self->silent_ns >= ENDING_SILENCE_MS * NS_PER_MS ||
           self->empty_ns >= ENDING_EMPTY_MS * NS_PER_MS;
}

#endif
