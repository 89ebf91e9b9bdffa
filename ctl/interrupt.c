#include "ctl/interrupt.h"

#include "core/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool catching, interrupted;
static atomic_int holds, fatal_signal;

static void die_of(int signal_number) {
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void take_signal(int signal_number) {
    bool asks_for_stop = catching && signal_number != SIGPIPE && signal_number != SIGQUIT;
    if (!atomic_exchange(&interrupted, true) && asks_for_stop) {
        return;
    }
    fatal_signal = signal_number;
    if (holds == 0) {
        die_of(signal_number);
    }
}

static void handle(int signal_number) {
    struct sigaction action = {.sa_handler = take_signal, .sa_flags = SA_RESTART};
    sigaction(signal_number, &action, NULL);
}

/* As `nohup` arranges for SIGHUP. */
static void handle_unless_ignored(int signal_number) {
    struct sigaction action;
    if (sigaction(signal_number, NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
        handle(signal_number);
    }
}

void console_catch_interrupts(void) {
    catching = true;
    handle(SIGINT);
    handle(SIGTERM);
    handle_unless_ignored(SIGHUP);
}

bool console_interrupted(void) {
    return interrupted;
}

bool console_sleep_until(int64_t time_ns) {
    const int64_t most_ns = WAKE_PERIOD_MS * INT64_C(1000000);
    for (int64_t left_ns; !interrupted && (left_ns = time_ns - monotonic_ns()) > 0;) {
        nanosleep(&(struct timespec){.tv_nsec = left_ns < most_ns ? left_ns : most_ns}, NULL);
    }
    return !interrupted;
}

static void handle_fatal_signals(void) {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++) {
        handle_unless_ignored(SIGNALS[i]);
    }
}

void console_hold_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, handle_fatal_signals);
    /* A handler on another thread may have found no hold, and be ending the process just now. */
    if (holds++ == 0 && fatal_signal != 0) {
        die_of(fatal_signal);
    }
}

void console_release_exit(void) {
    if (--holds == 0 && fatal_signal != 0) {
        die_of(fatal_signal);
    }
}
