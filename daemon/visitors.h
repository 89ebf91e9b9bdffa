/* HTTP's connections. Near the limit, a new one takes the place of the one that has been silent
 * longest, so that idle clients cannot shut a health check out. */
#ifndef DAEMON_VISITORS_H
#define DAEMON_VISITORS_H

#include <stddef.h>

/* The surplus is for those that are on their way out. */
enum { MAX_VISITORS = 128, MAX_CONNECTIONS = MAX_VISITORS + 32 };

/* Starts as zeros. */
typedef struct {
    size_t count;
    int descriptors[MAX_VISITORS]; /* the one that was heard from last comes last */
} visitors;

void visitors_hear_from(visitors *self, int descriptor);
void visitors_forget(visitors *self, int descriptor);

#endif
