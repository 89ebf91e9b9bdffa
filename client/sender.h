/* Frames to the daemon, with none lost to a slow start, a full queue or the close.
 * A call that is interrupted fails with ERROR_NONE. */
#ifndef CLIENT_SENDER_H
#define CLIENT_SENDER_H

#include "client/link.h"

typedef struct sender sender;

/* Unless `timeout_s` says otherwise, one that is not `endless` gives up on a daemon that never
 * responds. Either waits for a daemon that has responded before. */
sender *sender_create(const link_settings *settings, bool endless, doa_error *error);
/* The largest payload that the daemon takes. */
size_t sender_max_frame_bytes(const doa_config *config);
/* Returns where to write the frame's samples. Frames gather in one message until it is large. */
void *sender_add(sender *self, const doa_frame *frame, doa_error *error);
/* Takes back the last frame that was added, and returns false if that has left. */
bool sender_retract(sender *self);
/* Sends what has gathered. */
bool sender_flush(sender *self, doa_error *error);
/* Sends that too, and waits until the daemon's side has it all. Unless it is `endless`, it fails
 * where a connection broke on the way. */
bool sender_finish(sender *self, doa_error *error);
void sender_destroy(sender *self);

#endif
