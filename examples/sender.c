/* Sends doad frames of a tone that reaches a half-wavelength line of 8 elements from 25 degrees.
 * Build: cc -o sender examples/sender.c $(pkg-config --cflags --libs doad) -lm
 * Run:   ./sender [CONFIG] */
#include <complex.h>
#include <doad.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { ELEMENTS = 8, SNAPSHOTS = 256, FRAMES = 10 };

/* A real front end reads its receiver here. */
static void capture(float complex samples[ELEMENTS][SNAPSHOTS]) {
    usleep(100000); /* a receiver takes its time */
    double phase_step = M_PI * sin(25 * M_PI / 180);
    for (int element = 0; element < ELEMENTS; element++) {
        for (int n = 0; n < SNAPSHOTS; n++) {
            samples[element][n] = cexp(I * (0.3 * n + phase_step * element));
        }
    }
}

static bool send_frames(doad_sender *sender, doad_error *error) {
    doad_frames shape = {.type = DOAD_SAMPLE_CF32, .channels = ELEMENTS, .snapshots = SNAPSHOTS};
    for (int i = 0; i < FRAMES; i++) {
        void *samples = doad_sender_slot(sender, &shape, false, error);
        if (samples == NULL) {
            return false;
        }
        capture(samples);
        if (!doad_sender_flush(sender, error)) {
            return false;
        }
    }
    return doad_sender_finish(sender, error);
}

int main(int count, char **arguments) {
    doad_error error;
    doad_sender *sender =
        doad_sender_create(count > 1 ? arguments[1] : "config/doad.json", NULL, &error);
    bool sent = sender != NULL && send_frames(sender, &error);
    if (!sent) {
        fprintf(stderr, "sender: %s\n", error.message);
    }
    doad_sender_destroy(sender);
    return sent ? 0 : 1;
}
