#include "daemon/raw.h"

#include "core/clock.h"
#include "core/stream_clock.h"
#include "daemon/units.h"

#include <stdlib.h>
#include <string.h>

/* No queue takes this long to fill again, so the message after it was not held up. */
enum { SILENCE_MS = 200 };

struct raw_stream {
    parcel_pool *pool;
    doa_frame shape;   /* its sequence is that of the next frame */
    bool lossy;        /* a SUB, whose messages can go missing */
    bool splits;       /* a message may end inside a snapshot */
    zmq_msg_t spoiler; /* the last message that did so without leave, which marks its connection */

    stream_clock clock;
    message_timing next_timing;
    int64_t dry_since_ns;

    zmq_msg_t chunk; /* the message being cut */
    size_t chunk_used;

    zmq_msg_t frame; /* the frame being filled, or room for the next */
    size_t frame_filled;
};

raw_stream *raw_create(parcel_pool *pool) {
    raw_stream *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->pool = pool;
    self->next_timing = MESSAGE_AFTER_GAP;
    zmq_msg_init(&self->spoiler);
    zmq_msg_init(&self->chunk);
    zmq_msg_init(&self->frame);
    return self;
}

void raw_destroy(raw_stream *self) {
    if (!self)
        return;
    zmq_msg_close(&self->spoiler);
    zmq_msg_close(&self->chunk);
    zmq_msg_close(&self->frame);
    free(self);
}

void raw_configure(raw_stream *self, const config_socket *settings) {
    const config_raw *raw = &settings->raw;
    self->lossy = settings->type == SOCKET_SUB;
    self->splits = raw->split_snapshots;
    self->clock.rate_hz = raw->sample_rate_hz;
    doa_frame before = self->shape;
    self->shape = config_raw_header(raw);
    self->shape.sequence = before.sequence;
    self->shape.time_ns = before.time_ns;
}

/* With pass_tags on, a message starts with 0x5FF0, version 1, an offset and the count of tags. */
static bool has_tags(zmq_msg_t *message) {
    enum { COUNT_AT = 11, TAG_HEADER_BYTES = 19 };
    const uint8_t *bytes = zmq_msg_data(message);
    if (zmq_msg_size(message) < TAG_HEADER_BYTES || memcmp(bytes, "\xF0\x5F\x01", 3) != 0)
        return false;
    uint64_t tags;
    memcpy(&tags, bytes + COUNT_AT, sizeof tags);
    return tags < zmq_msg_size(message);
}

/* The messages of one connection share their properties, down to the address of the text. */
static bool same_connection(const zmq_msg_t *one, const zmq_msg_t *other) {
    return zmq_msg_gets(one, "Socket-Type") == zmq_msg_gets(other, "Socket-Type");
}

static bool refuse(received_part *part, doa_error_code code, const char *refusal) {
    part->refusal_code = code;
    part->refusal = refusal;
    return false;
}

static size_t snapshot_bytes(const raw_stream *self) {
    return self->shape.channels * sample_bytes(self->shape.type);
}

static double snapshots_in(const raw_stream *self, size_t bytes) {
    return (double)bytes / (double)snapshot_bytes(self);
}

/* A stream that is cut inside snapshots may have been joined inside one. Its channels would then be
 * rotated, which on a ring gives a wrong bearing that fits perfectly. */
static bool check_chunk(raw_stream *self, received_part *part) {
    if (has_tags(&self->chunk)) {
        return refuse(part, ERROR_BAD_HEADER,
                      "the raw stream carries GNU Radio's tags: turn pass_tags off in its sink");
    }
    if (!self->splits && zmq_msg_size(&self->chunk) % snapshot_bytes(self) != 0) {
        zmq_msg_copy(&self->spoiler, &self->chunk);
    }
    if (zmq_msg_size(&self->spoiler) == 0 || !same_connection(&self->spoiler, &self->chunk)) {
        return true;
    }
    self->frame_filled = 0;
    return refuse(part, ERROR_TRUNCATED,
                  "a message of this raw stream did not hold whole snapshots, so the order of its "
                  "channels is unknown until its sender connects anew; give the sink a vector "
                  "length of the channel count, or set split_snapshots on a pull input whose "
                  "stream starts when doad does");
}

/* Makes `message` the chunk. False with a refusal in `part`. */
static bool accept_chunk(raw_stream *self, zmq_msg_t *message, received_part *part) {
    bool is_new = !same_connection(&self->chunk, message);
    zmq_msg_move(&self->chunk, message);
    /* A PUB sink's key comes as a part of its own before the samples. */
    bool is_key = self->lossy && zmq_msg_more(&self->chunk);
    bool usable = !is_key && check_chunk(self, part);
    self->chunk_used = usable ? 0 : zmq_msg_size(&self->chunk);
    self->next_timing = is_new ? MESSAGE_AFTER_GAP : self->next_timing;
    if (usable) {
        stream_clock_add(&self->clock, snapshots_in(self, zmq_msg_size(&self->chunk)),
                         monotonic_ns(), self->next_timing);
        self->next_timing = MESSAGE_QUEUED;
    }
    if (!is_new || self->frame_filled == 0) {
        return !part->refusal;
    }
    self->frame_filled = 0;
    return refuse(part, ERROR_TRUNCATED,
                  "the raw stream's sender changed in the middle of a frame, which is left out");
}

static bool resize(zmq_msg_t *message, size_t bytes) {
    if (zmq_msg_size(message) == bytes)
        return true;
    zmq_msg_close(message);
    if (zmq_msg_init_size(message, bytes) == 0)
        return true;
    zmq_msg_init(message);
    return false;
}

static bool start_frame(raw_stream *self, received_part *part) {
    if (!resize(&self->frame, FRAME_HEADER_BYTES + frame_payload_bytes(&self->shape)))
        return refuse(part, ERROR_NO_MEMORY, "out of memory for a raw frame");
    double back = snapshots_in(self, zmq_msg_size(&self->chunk) - self->chunk_used);
    int64_t time_ns = stream_clock_time_ns(&self->clock, back) + (wall_clock_ns() - monotonic_ns());
    /* A replay faster than its rate would run backward. The clock itself may be set back. */
    bool runs_backward = time_ns < self->shape.time_ns && self->shape.time_ns <= wall_clock_ns();
    self->shape.time_ns = runs_backward ? self->shape.time_ns : time_ns;
    frame_write_header(&self->shape, zmq_msg_data(&self->frame));
    self->shape.sequence++;
    self->frame_filled = FRAME_HEADER_BYTES;
    return true;
}

/* True when the frame is whole. */
static bool fill_frame(raw_stream *self) {
    size_t wanted = zmq_msg_size(&self->frame) - self->frame_filled;
    size_t offered = zmq_msg_size(&self->chunk) - self->chunk_used;
    size_t bytes = wanted < offered ? wanted : offered;
    memcpy((char *)zmq_msg_data(&self->frame) + self->frame_filled,
           (char *)zmq_msg_data(&self->chunk) + self->chunk_used, bytes);
    self->frame_filled += bytes;
    self->chunk_used += bytes;
    return bytes == wanted;
}

static void note_dry(raw_stream *self) {
    if (self->next_timing == MESSAGE_QUEUED) {
        self->next_timing = MESSAGE_AWAITED;
        self->dry_since_ns = monotonic_ns();
    }
}

void raw_note_silence(raw_stream *self) {
    if (monotonic_ns() - self->dry_since_ns >= SILENCE_MS * NS_PER_MS) {
        self->next_timing = MESSAGE_AFTER_GAP;
    }
}

bool raw_receive(raw_stream *self, void *socket, received_part *part) {
    do {
        while (self->chunk_used == zmq_msg_size(&self->chunk)) {
            if (zmq_msg_recv(&part->message, socket, ZMQ_DONTWAIT) < 0) {
                note_dry(self);
                return false;
            }
            if (!accept_chunk(self, &part->message, part))
                return true;
        }
        if (self->frame_filled == 0 && !start_frame(self, part))
            return true;
    } while (!fill_frame(self));
    zmq_msg_move(&part->message, &self->frame);
    part->reusable = true;
    parcel_pool_reuse(self->pool, &self->frame);
    self->frame_filled = 0;
    return true;
}
