/* Feeds the headings that a gpsd reports to the daemon, as poses. */
#ifndef CTL_GPSD_H
#define CTL_GPSD_H

#include "ctl/commands.h"

#define GPSD_SCHEME "gpsd://"

/* Runs until an interrupt, or for --frames poses. */
command_function send_gpsd_headings;

#endif
