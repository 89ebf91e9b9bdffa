/* Heimdall's server dies of SIGPIPE if its client leaves while a frame is due. So a frame that was
 * asked for is always read, however doactl is told to end. */
#include "ctl/kraken.h"

#include "core/buffer.h"
#include "core/clock.h"
#include "ctl/console.h"
#include "ctl/tcp.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RETRY_NS = 500000000, USUAL_PORT = 5000 };
/* Heimdall's queues hold about a dozen frames, which still have the settings from before. */
enum { MOST_STALE_FRAMES = 32 };

typedef struct {
    reader base;
    const char *address;
    tcp_address server;
    kraken_tuning wanted;
    unsigned stale_frames; /* since it was last asked to tune */
    int connection;
    doa_error state; /* as the user last heard it */

    /* A frame is held until it is whole, since the connection may break in its middle. */
    heimdall_header header;
    work_buffer samples;
} kraken;

/* Tells of a change, and not of each frame or attempt. */
static void report(kraken *self, const char *state, const char *then) {
    if (strcmp(state, self->state.message) != 0 && !console_interrupted()) {
        console_note(KRAKEN_SCHEME "%s: %s%s", self->address, state, then);
    }
    error_set(&self->state, ERROR_NONE, "%s", state);
}

static void disconnect(kraken *self) {
    if (self->connection >= 0) {
        tcp_hang_up(self->connection, "q", 1);
    }
    self->connection = -1;
    self->stale_frames = 0;
}

/* A server that is slow still has the request, so only an interrupt ends the wait, and late. */
static bool await_frame(kraken *self, doa_error *error) {
    while (!tcp_await_bytes(self->connection, 1000 * TCP_SILENCE_S)) {
        if (console_interrupted()) {
            return error_set(error, ERROR_SYSTEM, "silent");
        }
        report(self, "connected, but silent", "; is another client reading it?");
    }
    return true;
}

static bool exchange(kraken *self, const char *request, doa_error *error) {
    uint8_t header[HEIMDALL_HEADER_BYTES];
    if (!tcp_send(self->connection, request, strlen(request), error) || !await_frame(self, error) ||
        !tcp_receive(self->connection, header, sizeof header, error) ||
        !heimdall_parse_header(header, &self->header, error)) {
        return false;
    }
    size_t bytes = self->header.payload_bytes;
    return work_reserve(&self->samples, bytes)
               ? tcp_receive(self->connection, self->samples.data, bytes, error)
               : error_no_memory(error);
}

static bool download(kraken *self, doa_error *error) {
    const char *request = self->connection >= 0 ? "IQDownload" : "streaming";
    console_hold_exit();
    if (self->connection < 0) {
        self->connection = tcp_connect(self->server.host, self->server.port, error);
    }
    bool whole = self->connection >= 0 && exchange(self, request, error);
    if (!whole || console_interrupted()) {
        disconnect(self);
    }
    console_release_exit();
    return whole;
}

typedef struct {
    char text[80];
} setting_text;

static setting_text describe(double frequency_hz, double gain_db) {
    setting_text out;
    int used = snprintf(out.text, sizeof out.text, "%.10g MHz", frequency_hz / 1e6);
    if (!isnan(gain_db)) {
        snprintf(out.text + used, sizeof out.text - used, " with a gain of %g dB", gain_db);
    }
    return out;
}

static setting_text describe_now(const kraken *self) {
    return describe(self->header.samples.frame.frequency_hz, self->header.gains_tenth_db[0] / 10.0);
}

/* Called for each frame that is not as wanted. False once there is no hope of one that is. */
static bool retune(kraken *self, doa_error *error) {
    double wanted_hz = self->wanted.frequency_hz, now_hz = self->header.samples.frame.frequency_hz;
    setting_text wanted = describe(wanted_hz != 0 ? wanted_hz : now_hz, self->wanted.gain_db);
    doa_error cause = {ERROR_SYSTEM, "it ignores the request"};
    report(self, "tuning to ", wanted.text);
    bool hopeful = self->stale_frames++ == 0
                       ? kraken_tune(self->server.host, &self->wanted, &self->header, &cause)
                       : self->stale_frames <= MOST_STALE_FRAMES;
    return hopeful || console_interrupted() ||
           error_set(error, cause.code,
                     "is at %s, and cannot be tuned to %s: %s; --no-tune takes it as it is",
                     describe_now(self).text, wanted.text, cause.message);
}

static bool kraken_next(reader *base, stretch *out, doa_error *error) {
    kraken *self = (kraken *)base;
    while (!console_interrupted()) {
        doa_error trouble;
        if (!download(self, &trouble)) {
            report(self, trouble.message, "; trying again");
            console_sleep_until(monotonic_ns() + RETRY_NS);
        } else if (!self->header.has_bearing) {
            report(self, "calibrating", "; skipping its frames");
        } else if (kraken_is_tuned(&self->wanted, &self->header)) {
            char state[sizeof "receiving at " + sizeof(setting_text)];
            snprintf(state, sizeof state, "receiving at %s", describe_now(self).text);
            bool deaf = self->header.gains_tenth_db[0] == 0 && isnan(self->wanted.gain_db);
            report(self, state, deaf ? "; --gain raises it" : "");
            self->stale_frames = 0;
            *out = self->header.samples;
            return true;
        } else if (!console_interrupted() && !retune(self, error)) {
            return false;
        }
    }
    return false;
}

static bool kraken_read(reader *base, stretch_request request, doa_error *error) {
    const kraken *self = (kraken *)base;
    (void)error;
    stretch_copy(&self->header.samples, self->samples.data, request);
    return true;
}

static void kraken_close(reader *base) {
    kraken *self = (kraken *)base;
    disconnect(self);
    free(self->samples.data);
    free(self);
}

static bool split_address(kraken *self, doa_error *error) {
    if (!tcp_parse_address(self->address, USUAL_PORT, &self->server)) {
        return error_set(error, ERROR_BAD_FILE, "is not of the form " KRAKEN_SCHEME "HOST:PORT");
    }
    if (self->wanted.control_port == 0) {
        self->wanted.control_port = self->server.port + 1;
    }
    return true;
}

reader *kraken_open(const char *address, kraken_tuning wanted, const recording_options *options,
                    doa_error *error) {
    if (options->cut == CUT_NOWHERE) {
        error_set(error, ERROR_BAD_FILE, "has no end, so it cannot be one frame");
        return NULL;
    }
    reader functions = {.next = kraken_next, .read = kraken_read, .close = kraken_close};
    kraken *self = reader_create(sizeof *self, functions, error);
    if (!self) {
        return NULL;
    }
    self->address = address;
    self->wanted = wanted;
    self->connection = -1;
    return reader_keep_if(split_address(self, error), &self->base);
}
