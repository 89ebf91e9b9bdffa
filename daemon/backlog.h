/* Parcels in the order of their arrival, read frame by frame. For one thread at a time. */
#ifndef DAEMON_BACKLOG_H
#define DAEMON_BACKLOG_H

#include "daemon/parcel.h"
#include "daemon/poses.h"

/* Starts with `pool` set and the rest zero. */
typedef struct {
    parcel_pool *pool;
    pose_book *poses;        /* gets those that are dropped */
    parcel *oldest, *newest; /* NULL when it is empty */
    bool oldest_opened;
    frame_reader reader;
} backlog;

void backlog_push(backlog *self, received_part *part);
/* Reads the next frame, whose `owner` is its parcel. The backlog lets go of that parcel in a later
 * call, so add a holder to keep the samples. `start`, unless NULL, can read that frame again.
 * False when it is empty. */
bool backlog_next(backlog *self, doa_answer *answer, frame_reader *start);
void backlog_end_message(backlog *self);
/* Throws away the rest of the oldest parcel, and returns how many frames that was. */
size_t backlog_drop_oldest(backlog *self);

#endif
