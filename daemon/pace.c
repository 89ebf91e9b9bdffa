#include "daemon/pace.h"

#include "core/clock.h"

void pace_begin_batch(pace *self) {
    self->batches_begun++;
    if (self->timed_batch != 0)
        return;
    self->timed_since_ns = monotonic_ns();
    self->timed_batch = self->batches_begun;
}

void pace_end_batch(pace *self, size_t frames) {
    if (++self->batches_ended != self->timed_batch)
        return;
    int64_t elapsed_ns = monotonic_ns() - self->timed_since_ns + 1;
    size_t fitting = (size_t)((double)frames * (double)self->target_ns / (double)elapsed_ns);
    /* One cheap batch, of rejected frames say, must not open the gate at once. */
    size_t most = 2 * (frames > self->frames / 2 ? frames : self->frames / 2);
    self->frames = fitting < 1 ? 1 : (fitting < most ? fitting : most);
    self->timed_batch = 0;
}
