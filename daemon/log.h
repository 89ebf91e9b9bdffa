/* Lines on stderr, with priorities where stderr is the journal. Any thread may log. */
#ifndef DAEMON_LOG_H
#define DAEMON_LOG_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <syslog.h>

void log_open(void);
/* `priority` is one of syslog's. Control characters in the text come out as '?'. */
__attribute__((format(printf, 2, 3))) void log_line(int priority, const char *format, ...);

/* Rations one kind of line that peers can cause at will. Starts as all zeros. */
typedef struct {
    _Atomic int64_t window_start_ns;
    _Atomic uint64_t lines;
} log_ration;

/* Whether such a line may be logged now. Says so in the log when it starts to refuse. */
bool log_allows(log_ration *ration);

#endif
