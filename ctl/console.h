/* The person at the other end: notes on stderr, progress, and Ctrl-C. */
#ifndef CTL_CONSOLE_H
#define CTL_CONSOLE_H

#include "core/error.h"
#include "ctl/interrupt.h"

#include <stddef.h>
#include <stdint.h>

/* Writes text from a file or a peer so that it cannot steer a terminal or break a line. */
void console_print_text(const char *text, size_t bytes);
/* One line on stderr, kept to text in the same way. */
__attribute__((format(printf, 1, 2))) void console_note(const char *format, ...);
/* Fails if any output so far has not reached stdout. */
bool console_flush(doa_error *error);

/* Where stderr is a terminal, keeps one line there up to date. A `total` of 0 is unknown. */
void console_progress(uint64_t frames, uint64_t total);
void console_end_progress(void);

#endif
