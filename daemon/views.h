/* The latest result and spectrum of each array that a live page is showing. */
#ifndef DAEMON_VIEWS_H
#define DAEMON_VIEWS_H

#include "config/config.h"
#include "core/answer.h"

typedef struct views views;

views *views_create(doa_error *error);
/* Between runs, for a new config: forgets every view. */
void views_clear(views *self);
void views_destroy(views *self);

/* Each for one thread at a time. They ignore an array that nobody views. */
void views_note_result(views *self, size_t array_index, const doa_answer *answer);
void views_note_spectrum(views *self, size_t array_index, const doa_answer *answer);

/* The rest is for the main thread. */

/* Starts or prolongs a view. Returns its JSON for the caller to free, or NULL with no memory. It
 * leaves out the spectrum whose index the viewer `has` already. */
#define HAS_NO_SPECTRUM UINT64_MAX
char *views_look(views *self, size_t array_index, const config_array *array, uint64_t has);
/* How often the view needs a spectrum: NEVER with no view, and once it has lapsed. */
int64_t views_interval_ns(views *self, size_t array_index);

#endif
