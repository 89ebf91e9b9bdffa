/* doactl as a client of the daemon. */
#ifndef CTL_CLIENT_H
#define CTL_CLIENT_H

#include "client/receiver.h"
#include "client/sender.h"
#include "ctl/commands.h"

sender *open_sender(const job *task, bool endless, doa_error *error);
receiver *open_receiver(const job *task, doa_error *error);
/* The output that a receiver would read. */
const config_socket *choose_output(const job *task, doa_error *error);

#endif
