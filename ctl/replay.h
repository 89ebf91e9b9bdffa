/* The recording on the command line, as frames for the chosen array. Errors name the file. */
#ifndef CTL_REPLAY_H
#define CTL_REPLAY_H

#include "ctl/commands.h"
#include "proto/recording/recording.h"

/* For a frame that does not have to fit in a message. */
enum { OFFLINE_MAX_FRAME_BYTES = 1 << 30 };

/* A longer path would leave no room for the cause in a message. */
enum { SHOWN_PATH_BYTES = 100 };

typedef struct {
    const job *task;
    char name[SHOWN_PATH_BYTES + sizeof "... and 4294967295 more"];
    recording *source;
    bool live;
    bool shows_progress; /* unless the caller turns it off */
    uint64_t frames;
    uint64_t total; /* where it ends; 0 for never */
} replay;

/* It can be closed whether or not this succeeds. */
bool replay_open(replay *self, const job *task, size_t max_frame_bytes, doa_error *error);
/* False with ERROR_NONE at the end, and at an interrupt. A first frame that does not fit the
 * array is an error of the whole recording. */
bool replay_next(replay *self, doa_frame *frame, doa_error *error);
bool replay_read(replay *self, void *samples, doa_error *error);
/* Puts the recording's name in front of the message, and returns false. */
bool replay_blame(const replay *self, doa_error *error);
/* Adds to the message what the user can do about it. */
void replay_advise(doa_error *error, const char *advice);
void replay_close(replay *self);

#endif
