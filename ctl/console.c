#include "ctl/console.h"

#include "core/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { PROGRESS_PERIOD_NS = 200000000 };

static const char CLEAR_LINE[] = "\r\033[K";
static atomic_bool progress_shown;

static void print_text(const char *text, size_t bytes, FILE *out) {
    for (size_t start = 0, end = 0; start < bytes; start = ++end) {
        while (end < bytes && !iscntrl((unsigned char)text[end]))
            end++;
        fwrite(text + start, 1, end - start, out);
        if (end < bytes)
            fputc(' ', out);
    }
}

void console_print_text(const char *text, size_t bytes) {
    print_text(text, bytes, stdout);
}

void console_note(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    console_end_progress();
    fputs("doactl: ", stderr);
    print_text(text, (size_t)length < sizeof text ? (size_t)length : sizeof text - 1, stderr);
    fputc('\n', stderr);
    funlockfile(stderr);
}

bool console_flush(doa_error *error) {
    if (fflush(stdout) != 0)
        return error_set(error, ERROR_SYSTEM, "cannot write the output: %m");
    return !ferror(stdout) || error_set(error, ERROR_SYSTEM, "cannot write all of the output");
}

void console_progress(uint64_t frames, uint64_t total) {
    static int64_t start_ns, shown_ns;
    int64_t now_ns = monotonic_ns();
    if (start_ns == 0)
        start_ns = shown_ns = now_ns;
    if (now_ns - shown_ns < PROGRESS_PERIOD_NS)
        return;
    shown_ns = now_ns;
    if (!isatty(STDERR_FILENO))
        return;
    double rate_hz = 1e9 * (double)frames / (double)(now_ns - start_ns);
    fprintf(stderr, "%s%" PRIu64 " frames, %.1f a second", CLEAR_LINE, frames, rate_hz);
    if (total > 0 && frames > 0)
        fprintf(stderr, ", %" PRIu64 "%%, %.0f s to go", 100 * frames / total,
                (double)(total - frames) / rate_hz);
    progress_shown = true;
}

void console_end_progress(void) {
    if (atomic_exchange(&progress_shown, false))
        fputs(CLEAR_LINE, stderr);
}
