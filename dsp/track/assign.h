/* Pairs sources with tracks so that the sum of the pairs' gains is largest. */
#ifndef DSP_TRACK_ASSIGN_H
#define DSP_TRACK_ASSIGN_H

#include "core/result.h"

enum { UNASSIGNED = -1 };

typedef struct {
    int sources, tracks;
    float gains[MAX_SOURCES][MAX_TRACKS]; /* finite; 0 forbids the pair */
} gain_table;

/* Gives each source a track of its own, or UNASSIGNED. */
void assign_sources(const gain_table *table, int track_of[MAX_SOURCES]);

#endif
