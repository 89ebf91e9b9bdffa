/* The person at the other end: notes on stderr, progress, and Ctrl-C. */
#ifndef CTL_CONSOLE_H
#define CTL_CONSOLE_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

/* Whatever waits looks at `console_interrupted` at least this often. */
enum { WAKE_PERIOD_MS = 50 };

/* Writes text from a file or a peer so that it cannot steer a terminal or break a line. */
void console_print_text(const char *text, size_t bytes);
/* One line on stderr, kept to text in the same way. */
__attribute__((format(printf, 1, 2))) void console_note(const char *format, ...);
/* Fails if any output so far has not reached stdout. */
bool console_flush(doa_error *error);

/* Where stderr is a terminal, keeps one line there up to date. A `total` of 0 is unknown. */
void console_progress(uint64_t frames, uint64_t total);
void console_end_progress(void);

/* From now on the first SIGINT or SIGTERM only asks for a stop. The second ends the process. */
void console_catch_interrupts(void);
bool console_interrupted(void);
/* Sleeps until this time on the monotonic clock. False if it is interrupted first. */
bool console_sleep_until(int64_t time_ns);

#endif
