/* Measures how many frames a doad answers each second, beside what bare ZeroMQ can move. */
#include "bench/load/pump.h"
#include "bench/load/scene.h"
#include "bench/load/shared.h"
#include "net/net.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: doad-load [--backend auto|cuda|cpu] [--threads N] [--max-message-bytes N]\n"
    "                 [--ipc] [--seconds S]\n"
    "Starts the doad that lies beside this program, and floods it over loopback tcp or ipc,\n"
    "and then through shared memory.\n";

enum { BUNDLE_BYTES = 1 << 20, SEND_QUEUE_BYTES = 16 << 20, ENDPOINT_BYTES = 128 };

static const double WARM_UP_S = 0.2, MAX_SECONDS = 60;

typedef struct {
    const char *title;
    frame_kind kind;
    bool bundled;
    pump_counting answers;
} workload;

static const workload WORKLOADS[] = {
    {"snapshots, alone, JSON", FRAME_SNAPSHOTS, false, COUNT_JSON},
    {"snapshots, bundled, JSON", FRAME_SNAPSHOTS, true, COUNT_JSON},
    {"covariances, alone, binary", FRAME_COVARIANCE, false, COUNT_BINARY},
    {"covariances, bundled, JSON", FRAME_COVARIANCE, true, COUNT_JSON},
    {"covariances, bundled, binary", FRAME_COVARIANCE, true, COUNT_BINARY},
};

/* A bound socket with an I/O thread of its own, as a program of its own would have. */
typedef struct {
    void *context, *socket;
    char endpoint[ENDPOINT_BYTES];
} station;

static bool station_open(station *self, int type, int queue, bool ipc, doa_error *error) {
    snprintf(self->endpoint, sizeof self->endpoint,
             ipc ? "ipc://@doad-load-%d-%d" : "tcp://127.0.0.1:*", getpid(), type);
    size_t size = sizeof self->endpoint;
    self->context = zmq_ctx_new();
    zmq_ctx_set(self->context, ZMQ_BLOCKY, false);
    self->socket = zmq_socket(self->context, type);
    return (zmq_setsockopt(self->socket, ZMQ_SNDHWM, &queue, sizeof queue) == 0 &&
            zmq_bind(self->socket, self->endpoint) == 0 &&
            zmq_getsockopt(self->socket, ZMQ_LAST_ENDPOINT, self->endpoint, &size) == 0) ||
           error_set(error, ERROR_SYSTEM, "cannot bind: %s", zmq_strerror(errno));
}

static void station_close(station *self) {
    zmq_close(self->socket);
    zmq_ctx_term(self->context);
}

static bool warm_up_and_time(pump_settings settings, traffic *load, double *rate,
                             doa_error *error) {
    pump_settings warm_up = settings;
    warm_up.seconds = fmin(WARM_UP_S, settings.seconds);
    warm_up.checks_directions = true;
    return pump_run(&warm_up, load, rate, error) && pump_run(&settings, load, rate, error);
}

static bool time_bare(const station *from, const station *to, const load_options *chosen,
                      traffic *load, double *rate, doa_error *error) {
    pump_settings settings = {from->socket, to->socket, COUNT_FRAMES, .seconds = chosen->seconds};
    if (zmq_connect(to->socket, from->endpoint) != 0)
        return error_set(error, ERROR_SYSTEM, "cannot connect: %s", zmq_strerror(errno));
    return warm_up_and_time(settings, load, rate, error);
}

static bool time_daemon(const station *from, const station *to, const load_options *chosen,
                        const workload *work, traffic *load, double *rate, doa_error *error) {
    load_daemon child;
    load_wiring wiring = {SCENE_ARRAY, false, from->endpoint, to->endpoint,
                          work->answers == COUNT_BINARY};
    if (!daemon_start(&child, chosen, wiring, error)) {
        return false;
    }
    pump_settings settings = {from->socket, to->socket, work->answers, .seconds = chosen->seconds};
    bool timed = warm_up_and_time(settings, load, rate, error);
    daemon_stop(&child, timed);
    return timed;
}

/* With no `work`, the frames go straight to a receiver that discards them. */
static bool measure(const load_options *chosen, const workload *work, traffic *load, double *rate,
                    doa_error *error) {
    int queue = (int)(SEND_QUEUE_BYTES / zmq_msg_size(&load->messages[0]));
    station from = {0}, to = {0};
    bool measured = station_open(&from, ZMQ_PUSH, queue, chosen->ipc, error) &&
                    station_open(&to, ZMQ_PULL, 0, chosen->ipc, error) &&
                    (work ? time_daemon(&from, &to, chosen, work, load, rate, error)
                          : time_bare(&from, &to, chosen, load, rate, error));
    station_close(&from);
    station_close(&to);
    return measured;
}

static bool compare(const load_options *chosen, const workload *work, doa_error *error) {
    traffic load = {0};
    double bare = 0, served = 0;
    size_t frames = work->bundled ? BUNDLE_BYTES / scene_frame_bytes(work->kind) : 1;
    bool measured = traffic_init(&load, work->kind, frames, error) &&
                    measure(chosen, NULL, &load, &bare, error) &&
                    measure(chosen, work, &load, &served, error);
    traffic_clear(&load);
    if (measured)
        printf("%-30s%14.0f%14.0f%8.0f%%\n", work->title, served, bare, 100 * served / bare);
    fflush(stdout);
    return measured;
}

static bool parse(int argc, char **argv, load_options *chosen) {
    static const struct option known[] = {{"backend", required_argument, NULL, 'b'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"max-message-bytes", required_argument, NULL, 'm'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"ipc", no_argument, NULL, 'i'},
                                          {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'b')
            chosen->backend = optarg;
        else if (option == 't')
            chosen->threads = strtol(optarg, NULL, 10);
        else if (option == 'm')
            chosen->max_message_bytes = strtol(optarg, NULL, 10);
        else if (option == 's')
            chosen->seconds = strtod(optarg, NULL);
        else if (option == 'i')
            chosen->ipc = true;
        else
            return false;
    }
    return optind == argc && chosen->seconds > 0 && chosen->seconds <= MAX_SECONDS;
}

int main(int argc, char **argv) {
    load_options chosen = {.backend = "auto", .seconds = 1};
    if (!parse(argc, argv, &chosen)) {
        fputs(USAGE, stderr);
        return 2;
    }
    net_keep_freed_memory();
    printf("%-30s%14s%14s%9s\n", "frames per second", "doad", "bare ZeroMQ", "share");
    for (size_t i = 0; i < sizeof WORKLOADS / sizeof *WORKLOADS; i++) {
        doa_error error;
        if (!compare(&chosen, &WORKLOADS[i], &error)) {
            fprintf(stderr, "doad-load: %s: %s\n", WORKLOADS[i].title, error.message);
            return 1;
        }
    }
    doa_error error;
    if (!shared_compare(&chosen, &error)) {
        fprintf(stderr, "doad-load: shared memory: %s\n", error.message);
        return 1;
    }
    return 0;
}
