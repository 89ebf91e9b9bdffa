#include "ctl/gpsd.h"

#include "core/answer.h"
#include "core/clock.h"
#include "ctl/client.h"
#include "ctl/console.h"
#include "ctl/tcp.h"

#include <errno.h>
#include <gps.h>
#include <string.h>

enum { USUAL_PORT = 2947, RETRY_MS = 1000, PARTIAL_LINE_MS = 2 };
/* A receiver's speed errs by about 0.1 m/s, which at this speed turns the course by 6 degrees. */
static const double SLOWEST_COURSE_MPS = 1;
/* Wind and current part a course from the heading, so it serves only after this long with no
 * compass. */
static const double COMPASS_PATIENCE_S = 5;
/* After this long with no heading, the user is told why. */
static const double SILENCE_S = 5;

typedef struct {
    const job *task;
    tcp_address address;
    struct gps_data_t client;
    bool connected;
    int64_t compass_ns; /* when the last one spoke; 0 before that */
    int64_t heading_ns;
    const char *said; /* the last note on where the headings come from */
} gps_feed;

static void say_once(gps_feed *self, const char *note) {
    if (self->said != note) {
        console_note("%s: %s", self->task->asked.files[0], note);
    }
    self->said = note;
}

static bool connect_to_gpsd(gps_feed *self, doa_error *error) {
    char port[sizeof "4294967295"];
    snprintf(port, sizeof port, "%u", self->address.port);
    if (gps_open(self->address.host, port, &self->client) != 0) {
        return error_set(error, ERROR_SYSTEM, "%s: %s", self->task->asked.files[0],
                         gps_errstr(errno));
    }
    gps_stream(&self->client, WATCH_ENABLE | WATCH_JSON, NULL);
    self->connected = true;
    return true;
}

static void disconnect(gps_feed *self) {
    if (self->connected) {
        gps_close(&self->client);
    }
    self->connected = false;
}

/* NaN where the report has none. */
static double heading_of_report(gps_feed *self) {
    const struct gps_data_t *report = &self->client;
    if ((report->set & ATTITUDE_SET) != 0 && isfinite(report->attitude.heading)) {
        self->compass_ns = monotonic_ns();
        say_once(self, "the heading is the compass's");
        return report->attitude.heading;
    }
    bool has_compass =
        self->compass_ns != 0 && seconds_since(self->compass_ns) < COMPASS_PATIENCE_S;
    if (!has_compass && (report->set & TRACK_SET) != 0 && report->fix.mode >= MODE_2D &&
        report->fix.speed >= SLOWEST_COURSE_MPS && isfinite(report->fix.track)) {
        say_once(self, "the heading is the course over ground");
        return report->fix.track;
    }
    return NAN;
}

/* Reads all that has come, so that a heading that waited for the daemon is not sent late. */
static double latest_heading(gps_feed *self) {
    double latest_deg = NAN;
    for (int wait_us = WAKE_PERIOD_MS * 1000; gps_waiting(&self->client, wait_us); wait_us = 0) {
        self->client.set = 0;
        int bytes = gps_read(&self->client, NULL, 0);
        if (bytes < 0) {
            say_once(self, "the connection has ended; trying again");
            disconnect(self);
            return NAN;
        }
        if (bytes == 0) {
            console_sleep_until(monotonic_ns() + PARTIAL_LINE_MS * INT64_C(1000000));
            break;
        }
        latest_deg = given_or(heading_of_report(self), latest_deg);
    }
    return latest_deg;
}

static double await_heading(gps_feed *self) {
    if (!self->connected) {
        doa_error ignored;
        if (console_sleep_until(monotonic_ns() + RETRY_MS * INT64_C(1000000))) {
            connect_to_gpsd(self, &ignored);
        }
        return NAN;
    }
    double heading_deg = latest_heading(self);
    if (!isnan(heading_deg)) {
        self->heading_ns = monotonic_ns();
    } else if (self->connected && seconds_since(self->heading_ns) > SILENCE_S) {
        say_once(self,
                 "there is no true heading from a compass, and no course of a receiver that moves");
    }
    return heading_deg;
}

/* A pose states no time, so that the daemon dates it by its own clock. */
static bool stream(gps_feed *self, sender *out, doa_error *error) {
    const options *asked = &self->task->asked;
    doa_frame pose = {.kind = FRAME_POSE, .array_id = self->task->array->id};
    error->code = ERROR_NONE;
    while (pose.sequence < (uint64_t)given_or(asked->frames, 1e18) && !console_interrupted()) {
        double heading_deg = await_heading(self) + given_or(asked->mounting_deg, 0);
        if (isnan(heading_deg)) {
            continue;
        }
        frame_state(&pose, (frame_extension){{bearing_within_turn(heading_deg), NAN, NAN}, NAN});
        if (sender_add(out, &pose, error) == NULL || !sender_flush(out, error)) {
            return false;
        }
        pose.sequence++;
    }
    return sender_finish(out, error);
}

bool send_gpsd_headings(const job *task, doa_error *error) {
    const char *address = task->asked.files[0];
    gps_feed self = {.task = task, .heading_ns = monotonic_ns()};
    if (task->asked.file_count > 1) {
        return error_set(error, ERROR_BAD_CONFIG, "%s takes no other file", address);
    }
    if (!tcp_parse_address(address + strlen(GPSD_SCHEME), USUAL_PORT, &self.address)) {
        return error_set(error, ERROR_BAD_FILE, "%s: is not of the form " GPSD_SCHEME "HOST:PORT",
                         address);
    }
    if (!connect_to_gpsd(&self, error)) {
        return false;
    }
    console_catch_interrupts();
    sender *out = open_sender(task, isnan(task->asked.frames), error);
    bool sent = out != NULL && (stream(&self, out, error) || error->code == ERROR_NONE);
    sender_destroy(out);
    disconnect(&self);
    return sent;
}
