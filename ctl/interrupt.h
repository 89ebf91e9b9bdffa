/* Ctrl-C and the other signals that end doactl. */
#ifndef CTL_INTERRUPT_H
#define CTL_INTERRUPT_H

#include <stdbool.h>
#include <stdint.h>

/* Whatever waits looks at `console_interrupted` at least this often. */
enum { WAKE_PERIOD_MS = 50 };

/* From now on the first SIGINT, SIGTERM or SIGHUP only asks for a stop. The second ends the
 * process. */
void console_catch_interrupts(void);
bool console_interrupted(void);
/* Sleeps until this time on the monotonic clock. False if it is interrupted first. */
bool console_sleep_until(int64_t time_ns);

/* A signal that would end the process between these two calls does so at the second. They are
 * for a short step that must not stay half done, on any thread. */
void console_hold_exit(void);
void console_release_exit(void);

#endif
