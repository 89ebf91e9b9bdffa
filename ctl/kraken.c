#include "ctl/kraken.h"

#include "core/buffer.h"
#include "core/clock.h"
#include "ctl/console.h"
#include "ctl/tcp.h"
#include "proto/recording/heimdall.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RETRY_NS = 500000000 };

typedef struct {
    reader base;
    const char *address;
    char host[NI_MAXHOST], port[8];
    int connection;
    doa_error state; /* as the user last heard it */

    /* A frame is held until it is whole, since the connection may break in its middle. */
    heimdall_header header;
    work_buffer samples;
} kraken;

static void disconnect(kraken *self) {
    if (self->connection >= 0)
        close(self->connection);
    self->connection = -1;
}

static bool request_frame(kraken *self, doa_error *error) {
    if (self->connection >= 0)
        return tcp_send(self->connection, "IQDownload", error);
    self->connection = tcp_connect(self->host, self->port, error);
    return self->connection >= 0 && tcp_send(self->connection, "streaming", error);
}

static bool download(kraken *self, doa_error *error) {
    uint8_t header[HEIMDALL_HEADER_BYTES];
    if (!request_frame(self, error) ||
        !tcp_receive(self->connection, header, sizeof header, error) ||
        !heimdall_parse_header(header, &self->header, error))
        return false;
    size_t bytes = self->header.payload_bytes;
    return work_reserve(&self->samples, bytes)
               ? tcp_receive(self->connection, self->samples.data, bytes, error)
               : error_no_memory(error);
}

/* Tells of a change, and not of each frame or attempt. */
static void report(kraken *self, const char *state, const char *then) {
    if (strcmp(state, self->state.message) != 0 && !console_interrupted())
        console_note(KRAKEN_SCHEME "%s: %s%s", self->address, state, then);
    error_set(&self->state, ERROR_NONE, "%s", state);
}

static bool kraken_next(reader *base, stretch *out, doa_error *error) {
    kraken *self = (kraken *)base;
    (void)error;
    while (!console_interrupted()) {
        doa_error trouble;
        if (!download(self, &trouble)) {
            report(self, trouble.message, "; trying again");
            disconnect(self);
            console_sleep_until(monotonic_ns() + RETRY_NS);
        } else if (!self->header.has_bearing) {
            report(self, "calibrating", "; skipping its frames");
        } else {
            report(self, "receiving", "");
            *out = self->header.samples;
            return true;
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
    bool bracketed = self->address[0] == '[';
    const char *host = self->address + bracketed;
    size_t length = strcspn(host, bracketed ? "]" : ":/");
    const char *rest = host + length + (bracketed && host[length]);
    char *end = (char *)rest;
    long port = *rest == ':' ? strtol(rest + 1, &end, 10) : 5000;
    if (length == 0 || length >= sizeof self->host || port < 1 || port > UINT16_MAX ||
        end[*end == '/'] != '\0')
        return error_set(error, ERROR_BAD_FILE, "is not of the form " KRAKEN_SCHEME "HOST:PORT");
    memcpy(self->host, host, length);
    snprintf(self->port, sizeof self->port, "%ld", port);
    return true;
}

reader *kraken_open(const char *address, doa_error *error) {
    reader functions = {.next = kraken_next, .read = kraken_read, .close = kraken_close};
    kraken *self = reader_create(sizeof *self, functions, error);
    if (!self)
        return NULL;
    self->address = address;
    self->connection = -1;
    return reader_keep_if(split_address(self, error), &self->base);
}
