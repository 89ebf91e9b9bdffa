/* One worker's way from frames to results: sorts them by array, and runs them in batches. */
#ifndef ENGINE_ESTIMATOR_H
#define ENGINE_ESTIMATOR_H

#include "dsp/backend.h"
#include "engine/painter.h"

typedef struct estimator estimator;

estimator *estimator_create(const backend_ops *ops, const backend_settings *settings,
                            const array_table *arrays, work_sharing sharing, doa_error *error);

/* Takes up to `batch_frames` answers, and gives an error to each frame that its array refuses.
 * Returns whether one is averaged, so that earlier frames have to be executed first. */
bool estimator_admit(estimator *self, doa_answer *answers, size_t count);
/* Gives each admitted frame a result or an error. Returns false once the device is lost. */
bool estimator_execute(estimator *self, doa_error *fault);
/* Gives each result its array's next index, its bearings and its tracks, and returns how many
 * results there are. An array's batches have to come here in their order. */
size_t estimator_number(estimator *self);
void estimator_hand_over_sketches(const estimator *self, painter *to);
/* For any thread: when the back end began what it is running, or 0. */
int64_t estimator_busy_since_ns(const estimator *self);

/* For timing and tests: stages the first batch of the admitted frames, and leaves it to the caller
 * to run. Returns NULL on failure. */
const frame_batch *estimator_stage(estimator *self, doa_error *error);
backend *estimator_backend(const estimator *self);

void estimator_destroy(estimator *self);

#endif
