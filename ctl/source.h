/* Opens the files or the receiver on the command line, as its options and the array ask. */
#ifndef CTL_SOURCE_H
#define CTL_SOURCE_H

#include "ctl/commands.h"
#include "proto/recording/recording.h"

/* `how` comes with its limit and its ways to the user, and gets the rest here. */
recording *source_open(const job *task, recording_options *how, doa_error *error);

#endif
