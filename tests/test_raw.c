/* A raw stream's frames, and the memory that they lie in. */
#include "daemon/raw.h"
#include "proto/frames.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { FRAMES = 20, SNAPSHOTS = 100, FRAME_BYTES = SNAPSHOTS * 2 * 8 };

static void *open_end(void *context, int (*attach)(void *, const char *)) {
    void *end = zmq_socket(context, ZMQ_PAIR);
    assert_int_equal(attach(end, "inproc://raw"), 0);
    return end;
}

/* Sends a frame in two halves, and lets go of the one before in between. */
static parcel *pass_frame(raw_stream *stream, void *const ends[2], parcel_pool *pool,
                          parcel *before, uint8_t value) {
    uint8_t samples[FRAME_BYTES];
    memset(samples, value, sizeof samples);
    received_part part = {0};
    zmq_msg_init(&part.message);
    for (int half = 0; half < 2; half++) {
        zmq_send(ends[0], samples, FRAME_BYTES / 2, 0);
        zmq_poll(&(zmq_pollitem_t){.socket = ends[1], .events = ZMQ_POLLIN}, 1, -1);
        assert_int_equal(raw_receive(stream, ends[1], &part), half);
        if (before && half == 0)
            parcel_release(pool, before);
    }
    assert_memory_equal((char *)zmq_msg_data(&part.message) + FRAME_HEADER_BYTES, samples,
                        FRAME_BYTES);
    return parcel_wrap(pool, &part, 0);
}

static void steady_frames_take_turns_in_two_buffers(void **state) {
    (void)state;
    void *context = zmq_ctx_new();
    void *ends[] = {open_end(context, zmq_bind), open_end(context, zmq_connect)};
    parcel_pool *pool = parcel_pool_create();
    raw_stream *stream = raw_create(pool);
    config_raw raw = {.array = &(config_array){0}, .snapshots = SNAPSHOTS, .channels = 2};
    raw_configure(stream, &(config_socket){.raw = raw});

    /* While these are held, an allocation cannot return an earlier frame's address. */
    zmq_msg_t held[FRAMES];
    parcel *last = NULL;
    for (int i = 0; i < FRAMES; i++) {
        last = pass_frame(stream, ends, pool, last, (uint8_t)i);
        zmq_msg_init(&held[i]);
        zmq_msg_copy(&held[i], &last->part.message);
        assert_ptr_equal(zmq_msg_data(&held[i]), zmq_msg_data(&held[i % 2]));
    }
    for (int i = 0; i < FRAMES; i++)
        zmq_msg_close(&held[i]);
    parcel_release(pool, last);
    raw_destroy(stream);
    parcel_pool_destroy(pool);
    zmq_close(ends[0]);
    zmq_close(ends[1]);
    zmq_ctx_term(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(steady_frames_take_turns_in_two_buffers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
