/* Cuts a stream of bare interleaved samples, as GNU Radio's sinks send it, into frames. */
#ifndef DAEMON_RAW_H
#define DAEMON_RAW_H

#include "config/config.h"
#include "daemon/parcel.h"

typedef struct raw_stream raw_stream;

/* Its frames reuse the memory of those that `pool` is done with. */
raw_stream *raw_create(parcel_pool *pool);
/* Before the first read, and after a reload. It keeps its place in the stream. */
void raw_configure(raw_stream *self, const config_socket *settings);
/* Gives the next whole frame, with a header, or a refusal. False when `socket` has run dry. */
bool raw_receive(raw_stream *self, void *socket, received_part *part);
/* Says that the socket is still dry. */
void raw_note_silence(raw_stream *self);
void raw_destroy(raw_stream *self);

#endif
