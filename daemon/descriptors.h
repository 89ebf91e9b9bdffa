/* Keeps the daemon within its limit on open files. Out of descriptors, ZeroMQ's ipc listener aborts
 * and its tcp listener spins, and it has no limit on peers of its own. */
#ifndef DAEMON_DESCRIPTORS_H
#define DAEMON_DESCRIPTORS_H

#include <stdint.h>

/* As far as the process may. */
void descriptors_raise_limit(void);
/* How many connections were closed at once for want of descriptors. */
uint64_t descriptors_refusals(void);

#endif
