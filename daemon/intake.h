/* Gives the engine's workers their batches, and decides what happens under overload.
 *
 * With "block" a worker reads the sockets itself, and only when it has room, so the senders wait.
 * With "drop_oldest" a thread of its own keeps reading, so that it knows each frame's age. */
#ifndef DAEMON_INTAKE_H
#define DAEMON_INTAKE_H

#include "daemon/tally.h"
#include "engine/engine.h"
#include "net/net.h"

typedef struct intake intake;

intake *intake_create(tally *counts, doa_error *error);
void intake_destroy(intake *self);

/* Between runs: reads these sockets from now on. The previous config must still exist. */
bool intake_attach(intake *self, const doa_config *config, net_socket *const *opened,
                   const engine *solver, doa_error *error);
/* Between runs: takes in what waits at an input that is about to close. Returns how many
 * frames it had to drop for want of room. */
size_t intake_salvage(intake *self, size_t input_index);

bool intake_begin_run(intake *self, const engine *solver, doa_error *error);
/* Once EVENT_DRAINED has come. True after a stop, when no frame is left for another run. */
bool intake_end_run(intake *self);

/* For the workers. `intake_take` is the port's `take`; each batch is released in turn. */
size_t intake_take(intake *self, doa_answer *batch, engine_room room);
void intake_release(intake *self, const doa_answer *batch, size_t count);

/* Any thread may call these two. */

/* Ends the run soon. The next one goes on with the next frame. */
void intake_pause(intake *self);
/* Ends the run once all that has arrived is out, or all that was taken in unless it `reads_on`.
 * What still waits at the deadline is dropped. */
void intake_stop(intake *self, int64_t deadline_ns, bool reads_on);

typedef struct {
    uint64_t overdue; /* frames that a stop had no time for */
    uint64_t late;    /* frames that came after it had caught up */
} intake_losses;

/* After the last run: counts what is left at the inputs as dropped. */
intake_losses intake_finish(intake *self, size_t input_count);

#endif
