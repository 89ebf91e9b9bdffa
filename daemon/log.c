#include "daemon/log.h"

#include "core/clock.h"
#include "core/log_text.h"
#include "daemon/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { RATION_LINES = 10, RATION_WINDOW_S = 10 };

static bool to_journal;

/* systemd names the stream, so that a child whose stderr goes elsewhere can tell. */
void log_open(void) {
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat stream;
    if (!journal || fstat(fileno(stderr), &stream) != 0)
        return;
    char name[64];
    snprintf(name, sizeof name, "%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    to_journal = strcmp(name, journal) == 0;
}

void log_line(int priority, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    mask_control_characters(text);
    if (to_journal)
        fprintf(stderr, "<%d>%s\n", priority, text);
    else
        fprintf(stderr, "doad: %s\n", text);
}

bool log_allows(log_ration *ration) {
    int64_t now_ns = monotonic_ns();
    if (now_ns - ration->window_start_ns > RATION_WINDOW_S * NS_PER_S) {
        ration->window_start_ns = now_ns;
        ration->lines = 0;
    }
    uint64_t earlier = ration->lines++;
    if (earlier == RATION_LINES)
        log_line(LOG_WARNING, "leaving out more lines like these for up to %d s", RATION_WINDOW_S);
    return earlier < RATION_LINES;
}
