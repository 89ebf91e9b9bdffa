#include "dsp/track/branches.h"

#include "core/answer.h"

/* A turn tells the branches apart once it is this large, and this many of the source's sigmas. A
 * mirror image has then moved twice as far, which neither noise nor a compass's error explains. */
static const float LEAST_TURN_DEG = 4;
static const float TURN_SIGMAS = 8;
/* As shares of that turn: the most that a still branch moves, and that a straight course turns. */
static const float STILL_SHARE = 0.5F;
static const float STRAIGHT_SHARE = 0.125F;
/* A rate under this many of its sigmas is no drift. */
static const float DRIFT_SIGMAS = 3;
/* A branch that is ruled out can still take a source, in case the verdict was wrong. */
static const float RULED_OUT_ODDS = 0.01F;

static void add_branch(branches *self, const detection *found, int fix, int axes) {
    branch *added = &self->list[self->count++];
    motion_start(&added->filter, &found->fixes[fix], found->beamwidth_deg, axes);
    added->fix = fix;
    added->ruled_out = self->resolved;
    added->drift = vec3_of(0, 0, 0);
    self->leg.heading_deg = NAN;
}

void branches_start(branches *self, const detection *found, int axes) {
    self->count = 0;
    self->resolved = false;
    self->leg.duration_s = 0;
    for (int fix = 0; fix < found->count; fix++) {
        add_branch(self, found, fix, axes);
    }
}

void branches_predict(branches *self, const motion_step *step) {
    self->leg.duration_s += step->elapsed_s;
    for (int i = 0; i < self->count; i++) {
        motion_predict(&self->list[i].filter, step);
    }
}

static void try_pair(const branches *self, int index, const detection *found, int fix,
                     const motion_step *step, branch_match *match) {
    const motion *filter = &self->list[index].filter;
    match->branch = index;
    match->fix = fix;
    motion_project(filter, &found->fixes[fix], &match->seen);
    match->likelihood = motion_likelihood(filter, &match->seen, step);
}

/* Of the fixes whose bit is not in `taken`. */
static int nearest_fix(const detection *found, vec3 toward, unsigned taken) {
    int nearest = -1;
    float least = INFINITY;
    for (int fix = 0; fix < found->count; fix++) {
        vec3 apart = vec3_plus(toward, -1, found->fixes[fix].toward);
        if ((taken >> fix & 1) == 0 && vec3_dot(apart, apart) < least) {
            least = vec3_dot(apart, apart);
            nearest = fix;
        }
    }
    return nearest;
}

void branches_match(const branches *self, const detection *found, const motion_step *step,
                    branch_match *best) {
    best->likelihood = 0;
    for (int i = 0; i < self->count; i++) {
        const branch *own = &self->list[i];
        int fix = found->count > 1 ? max_int(nearest_fix(found, own->filter.toward, 0), 0) : 0;
        if (!motion_may_reach(&own->filter, &found->fixes[fix])) {
            continue;
        }
        branch_match rival;
        branch_match *match = best->likelihood > 0 ? &rival : best;
        try_pair(self, i, found, fix, step, match);
        match->likelihood *= own->ruled_out ? RULED_OUT_ODDS : 1;
        if (match->likelihood > best->likelihood) {
            *best = *match;
        }
    }
}

/* An alias may leap where the platform turns, and its filter then starts anew. */
static void follow_fix(branches *self, int index, const detection *found, const motion_step *step) {
    branch *own = &self->list[index];
    branch_match match;
    try_pair(self, index, found, own->fix, step, &match);
    if (match.likelihood > 0 && motion_may_reach(&own->filter, &found->fixes[own->fix])) {
        motion_update(&own->filter, &match.seen, found->beamwidth_deg, step);
    } else {
        motion_start(&own->filter, &found->fixes[own->fix], found->beamwidth_deg, step->axes);
    }
}

/* Gives each fix but the matched one a branch, and ends the branches that are left over. */
static void follow_others(branches *self, const detection *found, const branch_match *match,
                          const motion_step *step) {
    unsigned taken = 1U << match->fix;
    int kept = 0;
    bool has_candidate = false;
    for (int i = 0; i < self->count; i++) {
        branch *own = &self->list[i];
        own->fix = i == match->branch ? match->fix : nearest_fix(found, own->filter.toward, taken);
        if (own->fix < 0) {
            continue;
        }
        if (i != match->branch) {
            follow_fix(self, i, found, step);
        }
        taken |= 1U << own->fix;
        has_candidate |= !own->ruled_out;
        if (kept++ != i) {
            self->list[kept - 1] = *own;
        }
    }
    self->count = kept;
    self->resolved &= has_candidate;
    for (int i = 0; i < self->count; i++) {
        self->list[i].ruled_out &= has_candidate;
    }
    for (int fix = 0; fix < found->count; fix++) {
        if ((taken >> fix & 1) == 0) {
            add_branch(self, found, fix, step->axes);
        }
    }
}

static vec3 shift_in_leg(const branch *own, const detection *found) {
    return vec3_plus(found->fixes[own->fix].toward, -1, own->anchor);
}

static void learn_drift(branches *self, const detection *found) {
    for (int i = 0; i < self->count; i++) {
        branch *own = &self->list[i];
        vec3 velocity = motion_velocity(&own->filter);
        bool moves = self->leg.duration_s > 0 &&
                     vec3_dot(velocity, velocity) >
                         square(DRIFT_SIGMAS) * motion_rate_variance(&own->filter);
        own->drift =
            vec3_scaled(shift_in_leg(own, found), moves ? 1 / (float)self->leg.duration_s : 0);
    }
}

/* Returns whether the leg goes on. It ends when no branch has stayed still. */
static bool judge_leg(branches *self, const detection *found, float sigma_deg) {
    float moved_deg[MAX_BRANCHES];
    float least_deg = INFINITY;
    for (int i = 0; i < self->count; i++) {
        const branch *own = &self->list[i];
        vec3 moved = vec3_plus(shift_in_leg(own, found), -(float)self->leg.duration_s, own->drift);
        moved_deg[i] = DEGREES * sqrtf(vec3_dot(moved, moved));
        least_deg = at_most(least_deg, moved_deg[i]);
    }
    float enough_deg =
        at_least(LEAST_TURN_DEG, TURN_SIGMAS * at_least(sigma_deg, self->leg.sigma_deg));
    float turn_deg =
        (float)fabs(bearing_within_turn(found->heading_deg - self->leg.heading_deg + 180) - 180);
    /* A sudden turn blurs even the true direction by a part of itself. */
    if (least_deg > STILL_SHARE * at_least(enough_deg, STILL_SHARE * turn_deg)) {
        if (turn_deg < STRAIGHT_SHARE * enough_deg) {
            learn_drift(self, found);
        }
        return false;
    }
    bool all_moved = turn_deg >= enough_deg;
    for (int i = 0; turn_deg >= enough_deg && i < self->count; i++) {
        branch *own = &self->list[i];
        bool moved = moved_deg[i] > least_deg + enough_deg;
        own->ruled_out = moved || (own->ruled_out && moved_deg[i] > least_deg);
        self->resolved |= moved;
        all_moved &= moved || moved_deg[i] == least_deg;
    }
    return !all_moved;
}

static void watch_turn(branches *self, const detection *found) {
    const vec3 *errors = found->fixes[0].errors;
    float sigma_deg = sqrtf(vec3_dot(errors[0], errors[0]) + vec3_dot(errors[1], errors[1]));
    /* Anchors from near a line's end are too vague to keep. */
    bool usable = !isnan(found->heading_deg - self->leg.heading_deg) &&
                  self->leg.sigma_deg < at_least(2 * sigma_deg, LEAST_TURN_DEG / TURN_SIGMAS);
    if (usable && judge_leg(self, found, sigma_deg)) {
        return;
    }
    self->leg = (branch_leg){found->heading_deg, 0, sigma_deg};
    for (int i = 0; i < self->count; i++) {
        self->list[i].anchor = found->fixes[self->list[i].fix].toward;
    }
}

void branches_update(branches *self, const detection *found, const branch_match *match,
                     const motion_step *step) {
    motion_update(&self->list[match->branch].filter, &match->seen, found->beamwidth_deg, step);
    if (self->count > 1 || found->count > 1) {
        follow_others(self, found, match, step);
        watch_turn(self, found);
    }
}

const branch *branches_leader(const branches *self) {
    const branch *leader = self->list;
    for (const branch *other = leader + 1; other < self->list + self->count; other++) {
        if (!other->ruled_out && (leader->ruled_out || other->fix < leader->fix)) {
            leader = other;
        }
    }
    return leader;
}
