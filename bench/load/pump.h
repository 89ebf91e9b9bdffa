/* Sends messages flat out from one thread, while another counts what comes out at the far end. */
#ifndef BENCH_LOAD_PUMP_H
#define BENCH_LOAD_PUMP_H

#include "core/error.h"
#include "core/frame.h"

#include <zmq.h>

enum { DISTINCT_MESSAGES = 4 };

typedef struct {
    size_t frames_per_message;
    zmq_msg_t messages[DISTINCT_MESSAGES];
} traffic;

bool traffic_init(traffic *self, frame_kind kind, size_t frames_per_message, doa_error *error);
void traffic_clear(traffic *self);

/* What arrives at the far end. */
typedef enum { COUNT_FRAMES, COUNT_JSON, COUNT_BINARY } pump_counting;

typedef struct {
    void *sender, *reader; /* a PUSH and a PULL */
    pump_counting counting;
    bool checks_directions; /* which is too slow for a timed run */
    double seconds;         /* of sending */
} pump_settings;

/* The rate counts up to the last arrival. Fails where a frame gets no result, or a wrong one. */
bool pump_run(const pump_settings *settings, traffic *load, double *frames_per_second,
              doa_error *error);

#endif
