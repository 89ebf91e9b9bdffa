/* One track's life: what it knows of its source, when it is confirmed, and when it ends. */
#ifndef DSP_TRACK_TRACK_H
#define DSP_TRACK_TRACK_H

#include "dsp/track/branches.h"

typedef struct {
    uint64_t id; /* NO_TRACK until it is confirmed */
    int64_t born_ns;
    double age_s;    /* by the frame clock, which also runs while the stamps stand still */
    double seen_s;   /* its age at its last update */
    double unseen_s; /* since then; time in a merged source counts less */
    int updates;
    float score; /* the log of the odds that it is no string of false sources */
    float snr_db, bandwidth_hz;
    double frequency_hz;
    int32_t band;
    bool fed;    /* by a source of this frame */
    bool merged; /* it shares this frame's source with another track */
    float merged_frames_ago;
    branches directions;
} track;

void track_start(track *self, const detection *found, int64_t time_ns, int axes);
/* Moves it on to the next frame. Returns false where it ends instead. */
bool track_advance(track *self, const motion_step *step, const tracking_settings *settings);
/* What the pair is worth in the assignment. */
float track_gain(const track *self, const detection *found, const branch_match *match);
/* Before `self` is updated: marks both as merged where its source is really theirs together, and
 * widens the match's variance where the two are barely resolved. */
void track_mind_neighbour(track *self, track *other, const detection *found, branch_match *match,
                          int axes);
/* `clutter` is the density of false sources, in the unit of the match's likelihood. */
void track_update(track *self, const detection *found, const branch_match *match, float clutter,
                  const motion_step *step);
bool track_is_proven(const track *self, const tracking_settings *settings);

#endif
