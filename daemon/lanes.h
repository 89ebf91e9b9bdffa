/* The frames that wait, in a lane for each array and one for frames of no known array. With a
 * single array there is one lane, and nothing to sort. For one thread at a time. */
#ifndef DAEMON_LANES_H
#define DAEMON_LANES_H

#include "daemon/parcel.h"
#include "engine/engine.h"

enum { MAX_LANES = MAX_ARRAYS + 1, NO_LANE = MAX_LANES };

typedef struct lanes lanes;

lanes *lanes_create(parcel_pool *pool);
/* Once it is empty. */
void lanes_destroy(lanes *self);
/* Sorts by this engine's arrays from now on, also what waits already. */
void lanes_attach(lanes *self, const engine *solver);
bool lanes_are_several(const lanes *self);

void lanes_push(lanes *self, received_part *part);
/* Makes the next part start a message, whatever the last one announced. */
void lanes_end_message(lanes *self);
bool lanes_are_empty(const lanes *self);

/* The lanes that have frames, the one that has waited longest for its turn first; then NO_LANE. */
uint32_t lanes_first_waiting(lanes *self);
uint32_t lanes_next_waiting(const lanes *self, uint32_t lane);
/* Reads the lane's next frame, or returns false. Its `owner` is its parcel, which gets a holder
 * unless it is `held` already. */
bool lanes_read(lanes *self, uint32_t lane, const parcel *held, doa_answer *answer);
/* Sends the lane to the back of the line. */
void lanes_end_turn(lanes *self, uint32_t lane);

/* Each returns how many frames it threw away. */
size_t lanes_drop_arrived_before(lanes *self, int64_t time_ns);
/* The oldest frames of the lane that holds the most. */
size_t lanes_drop_from_fullest(lanes *self);

#endif
