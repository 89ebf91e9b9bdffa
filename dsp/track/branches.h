/* The directions that one source may have: a filter for the reported one and for each alias.
 * When the platform turns, the true one stays still on the compass, and the others are ruled out.
 */
#ifndef DSP_TRACK_BRANCHES_H
#define DSP_TRACK_BRANCHES_H

#include "dsp/track/motion.h"

enum { MAX_BRANCHES = 8 };

/* A source in the world. The first fix is the reported direction. */
typedef struct {
    const doa_source *source;
    float beamwidth_deg;
    double heading_deg; /* NaN for none */
    int count;
    world_fix fixes[MAX_BRANCHES];
} detection;

typedef struct {
    motion filter;
    int fix; /* of the last detection, the one that it followed */
    bool ruled_out;
    vec3 anchor; /* where it was when the leg began */
    vec3 drift;  /* its own motion in a second, as last seen on a straight course */
} branch;

/* The time over which the branches' movements are compared. */
typedef struct {
    double heading_deg; /* at its start; NaN where there is no leg */
    double duration_s;
    float sigma_deg; /* of the anchors */
} branch_leg;

typedef struct {
    int count;
    bool resolved; /* a turn has ruled some out, and so any that appears later */
    branch_leg leg;
    branch list[MAX_BRANCHES];
} branches;

/* The branch and the fix that suit each other best. */
typedef struct {
    float likelihood; /* 0 where none do */
    int branch, fix;
    plane_fix seen;
} branch_match;

void branches_start(branches *self, const detection *found, int axes);
void branches_predict(branches *self, const motion_step *step);
void branches_match(const branches *self, const detection *found, const motion_step *step,
                    branch_match *best);
void branches_update(branches *self, const detection *found, const branch_match *match,
                     const motion_step *step);
/* The one to report: of those not ruled out, the first in its source's order. */
const branch *branches_leader(const branches *self);

static inline const branch *branches_nearest(const branches *self, vec3 toward) {
    const branch *nearest = self->list;
    for (const branch *other = nearest + 1; other < self->list + self->count; other++) {
        if (vec3_dot(other->filter.toward, toward) > vec3_dot(nearest->filter.toward, toward)) {
            nearest = other;
        }
    }
    return nearest;
}

/* Rules most pairs out at a glance. */
static inline bool branches_may_match(const branches *self, const detection *found) {
    for (int i = 0; i < self->count; i++) {
        for (int fix = 0; fix < found->count; fix++) {
            if (motion_may_reach(&self->list[i].filter, &found->fixes[fix])) {
                return true;
            }
        }
    }
    return false;
}

#endif
