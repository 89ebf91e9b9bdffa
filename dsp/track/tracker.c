#include "dsp/track/tracker.h"

#include "dsp/music/grid.h"
#include "dsp/track/assign.h"
#include "dsp/track/frame_clock.h"
#include "dsp/track/track.h"

#include <stdlib.h>

/* A new source's rate has this sigma in a frame, or this share of `max_rate_dps`. */
static const float FIRST_STEP_SIGMA_DEG = 3;
static const float MAX_RATE_SIGMAS = 3;
/* Two sources can merge within a beam, but no further apart than this. */
static const float WIDEST_BEAM_DEG = 60;
/* A source is no vaguer than this, and one with no sigma counts as such. */
static const float VAGUEST_DEG = 20;
static const float VAGUEST_POLAR_DEG = 90; /* of azimuth, which is a small angle there */
/* The false sources in a frame are the mean over about this many frames, and at least one. */
static const float CLUTTER_FRAMES = 16;
/* A narrow scan holds few false sources, since those outside it are not reported. */
static const double NARROWEST_SCAN_DEG = 60;

/* What a reload carries over. */
typedef struct {
    frame_clock clock;
    float births; /* in a frame */
    /* The tracks' world is turned against the compass, so that they need not jump when a heading
     * comes, goes or is set anew. */
    double world_heading_deg, north_deg;
    bool follows_heading;
    int count;
    track list[MAX_TRACKS]; /* oldest first */
} tracker_memory;

struct tracker {
    const array_settings *settings;
    _Atomic uint64_t *last_id;
    double aperture_per_hz;
    float scan_size; /* in degrees, or square degrees */
    attitude stance;
    motion_step step;
    tracker_memory kept;

    detection found[MAX_SOURCES];
    gain_table table;
    branch_match matches[MAX_SOURCES][MAX_TRACKS];
    int track_of[MAX_SOURCES];
};

static float scan_size(const array_settings *settings, sight_kind kind) {
    double wide_deg = fmax(range_span_deg(settings->azimuth), NARROWEST_SCAN_DEG);
    double high_deg = fmax(range_span_deg(settings->elevation), NARROWEST_SCAN_DEG);
    if (kind == SIGHT_SPHERE) {
        /* The mean cosine of a half sphere's elevations. */
        return (float)(wide_deg * high_deg * M_2_PI);
    }
    return (float)(kind == SIGHT_ELEVATION ? high_deg : wide_deg);
}

tracker *tracker_create(const array_settings *settings, _Atomic uint64_t *last_id) {
    tracker *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    array_shape shape = shape_of(settings);
    self->settings = settings;
    self->last_id = last_id;
    self->aperture_per_hz = grid_rule_of(settings, &shape).aperture_per_hz;
    self->stance = attitude_of(settings);
    self->scan_size = scan_size(settings, self->stance.kind);
    self->step.axes = self->stance.kind == SIGHT_SPHERE ? 2 : 1;
    return self;
}

void tracker_inherit(tracker *self, const tracker *previous) {
    if (self->stance.kind == previous->stance.kind) {
        double before_deg = previous->settings->heading_deg;
        self->kept = previous->kept;
        self->kept.follows_heading &= isnan(before_deg) ? isnan(self->settings->heading_deg)
                                                        : before_deg == self->settings->heading_deg;
    }
}

void tracker_destroy(tracker *self) {
    free(self);
}

static void take_pose(tracker *self, const doa_answer *answer) {
    tracker_memory *kept = &self->kept;
    doa_pose pose = frame_stated(&answer->frame).pose;
    bool has_heading = !isnan(answer->heading_deg);
    if (has_heading && !kept->follows_heading) {
        kept->north_deg = kept->world_heading_deg - answer->heading_deg;
    }
    if (has_heading) {
        kept->world_heading_deg = answer->heading_deg + kept->north_deg;
    }
    kept->follows_heading = has_heading;
    pose.heading_deg = kept->world_heading_deg != 0 ? kept->world_heading_deg : NAN; /* quicker */
    attitude_set(&self->stance, pose);
}

static void advance_tracks(tracker *self, const doa_frame *frame) {
    tracker_memory *kept = &self->kept;
    const tracking_settings *settings = &self->settings->tracking;
    clock_tick tick = frame_clock_advance(&kept->clock, frame->time_ns, frame->tag);
    self->step.elapsed_s = (float)tick.elapsed_s;
    self->step.interval_s = (float)kept->clock.interval_s;
    self->step.first_rate_sigma_dps = settings->max_rate_dps > 0 && kept->clock.intervals > 0
                                          ? (float)settings->max_rate_dps / MAX_RATE_SIGMAS
                                          : FIRST_STEP_SIGMA_DEG / self->step.interval_s;
    int alive = 0;
    for (int i = 0; !tick.broken && i < kept->count; i++) {
        if (track_advance(&kept->list[i], &self->step, settings) && alive++ != i) {
            kept->list[alive - 1] = kept->list[i];
        }
    }
    kept->count = alive;
}

static void detect(const tracker *self, const doa_answer *answer, const doa_source *source,
                   detection *found) {
    double frequency_hz = isnan(source->frequency_hz) ? answer->frequency_hz : source->frequency_hz;
    /* An even line is the root of 12 times as long as its rms extent. */
    float wavelengths = (float)(sqrt(12) * self->aperture_per_hz * fabs(frequency_hz));
    found->source = source;
    found->beamwidth_deg = at_most(DEGREES / wavelengths, WIDEST_BEAM_DEG);
    found->heading_deg = answer->heading_deg;
    found->count = min_int(1 + (int)source->alias_count, MAX_BRANCHES);
    bool is_polar = fabs(source->direction.elevation_deg) > 90 - VAGUEST_DEG;
    float azimuth_sigma_deg =
        at_most(source->azimuth_sigma_deg, is_polar ? VAGUEST_POLAR_DEG : VAGUEST_DEG);
    for (int i = 0; i < found->count; i++) {
        doa_direction direction =
            i == 0 ? source->direction : answer->result.aliases[source->first_alias + i - 1];
        found->fixes[i] = attitude_to_world(&self->stance, direction, azimuth_sigma_deg,
                                            at_most(source->elevation_sigma_deg, VAGUEST_DEG));
    }
}

static void assign(tracker *self, const doa_answer *answer) {
    self->table.sources = (int)answer->result.source_count;
    self->table.tracks = self->kept.count;
    for (int source = 0; source < self->table.sources; source++) {
        detection *found = &self->found[source];
        detect(self, answer, &answer->result.sources[source], found);
        for (int i = 0; i < self->kept.count; i++) {
            const track *candidate = &self->kept.list[i];
            branch_match *match = &self->matches[source][i];
            self->table.gains[source][i] = 0;
            if (!branches_may_match(&candidate->directions, found)) {
                continue;
            }
            branches_match(&candidate->directions, found, &self->step, match);
            self->table.gains[source][i] = track_gain(candidate, found, match);
        }
    }
    assign_sources(&self->table, self->track_of);
    for (int source = 0; source < self->table.sources; source++) {
        if (self->track_of[source] != UNASSIGNED) {
            self->kept.list[self->track_of[source]].fed = true;
        }
    }
}

static void mind_neighbours(tracker *self, int source) {
    track *owner = &self->kept.list[self->track_of[source]];
    for (int i = 0; owner->id != NO_TRACK && i < self->kept.count; i++) {
        track *other = &self->kept.list[i];
        if (other != owner && other->id != NO_TRACK) {
            track_mind_neighbour(owner, other, &self->found[source],
                                 &self->matches[source][self->track_of[source]], self->step.axes);
        }
    }
}

/* Returns the id of the track that the source feeds. */
static uint64_t feed(tracker *self, int source) {
    track *owner = &self->kept.list[self->track_of[source]];
    mind_neighbours(self, source);
    if (!owner->merged) {
        track_update(owner, &self->found[source], &self->matches[source][self->track_of[source]],
                     at_least(self->kept.births, 1) / self->scan_size, &self->step);
    }
    if (owner->id == NO_TRACK && track_is_proven(owner, &self->settings->tracking)) {
        owner->id = atomic_fetch_add_explicit(self->last_id, 1, memory_order_relaxed) + 1;
    }
    return owner->id;
}

/* In a full list, a new track replaces the least promising of those that are not confirmed. */
static void make_room(tracker_memory *kept) {
    int worst = UNASSIGNED;
    for (int i = 0; i < kept->count; i++) {
        const track *other = &kept->list[i];
        if (other->id == NO_TRACK && !other->fed &&
            (worst == UNASSIGNED || other->score < kept->list[worst].score)) {
            worst = i;
        }
    }
    for (int i = worst; worst != UNASSIGNED && i + 1 < kept->count; i++) {
        kept->list[i] = kept->list[i + 1];
    }
    kept->count -= worst != UNASSIGNED;
}

static void start_tracks(tracker *self, int64_t time_ns) {
    tracker_memory *kept = &self->kept;
    float births = 0;
    for (int source = 0; source < self->table.sources; source++) {
        if (self->track_of[source] != UNASSIGNED) {
            births += kept->list[self->track_of[source]].id == NO_TRACK ? 1.0F : 0.0F;
        }
    }
    for (int source = 0; source < self->table.sources; source++) {
        if (self->track_of[source] != UNASSIGNED) {
            continue;
        }
        births++;
        if (kept->count == MAX_TRACKS) {
            make_room(kept);
        }
        if (kept->count < MAX_TRACKS) {
            track_start(&kept->list[kept->count++], &self->found[source], time_ns, self->step.axes);
        }
    }
    kept->births += (at_least(births, 1) - kept->births) / CLUTTER_FRAMES;
}

static void sight(const tracker *self, vec3 toward, doa_sighting *out) {
    doa_direction direction = attitude_to_array(&self->stance, toward);
    doa_bearing world =
        self->stance.tilted
            ? attitude_bearing(&self->stance, toward)
            : (doa_bearing){self->kept.world_heading_deg - direction.azimuth_deg, NAN};
    out->direction.azimuth_deg = direction.azimuth_deg;
    out->direction.elevation_deg = direction.elevation_deg;
    out->compass.altitude_deg = world.altitude_deg;
    out->compass.bearing_deg = self->kept.follows_heading
                                   ? bearing_within_turn(world.bearing_deg - self->kept.north_deg)
                                   : NAN;
}

static void describe(const tracker *self, const track *known, const motion *filter,
                     doa_track *out) {
    const frame_clock *clock = &self->kept.clock;
    float sigmas_deg[2] = {sqrtf(filter->estimate[0].angle_variance), NAN};
    float rates_dps[2] = {filter->estimate[0].rate, NAN};
    if (self->stance.kind == SIGHT_SPHERE) {
        vec3 tangents[2];
        float stretch[2] = {1 / attitude_tangents(&self->stance, filter->toward, tangents), 1};
        for (int axis = 0; axis < 2; axis++) {
            sigmas_deg[axis] =
                at_most(stretch[axis] * sqrtf(motion_variance_along(filter, tangents[axis])), 180);
            rates_dps[axis] = stretch[axis] * vec3_dot(motion_velocity(filter), tangents[axis]);
        }
    }
    int azimuth = self->stance.kind == SIGHT_ELEVATION;
    out->id = known->id;
    sight(self, filter->toward, &out->sighting);
    out->azimuth_sigma_deg = sigmas_deg[azimuth];
    out->elevation_sigma_deg = sigmas_deg[1 - azimuth];
    out->azimuth_rate_dps = clock->intervals > 0 ? rates_dps[azimuth] : NAN;
    out->elevation_rate_dps = clock->intervals > 0 ? rates_dps[1 - azimuth] : NAN;
    out->age_s =
        known->born_ns < clock->time_ns ? seconds_between(known->born_ns, clock->time_ns) : 0;
    out->frequency_hz = known->frequency_hz;
    out->coasting = !known->fed;
}

static uint32_t report(const tracker *self, track_room room) {
    uint32_t count = 0;
    uint32_t aliases = 0;
    for (const track *known = self->kept.list; known < self->kept.list + self->kept.count;
         known++) {
        if (known->id == NO_TRACK) {
            continue;
        }
        const branch *leader = branches_leader(&known->directions);
        doa_track *out = &room.tracks[count++];
        describe(self, known, &leader->filter, out);
        out->first_alias = aliases;
        out->alias_count = 0;
        for (int i = 0; i < known->directions.count && aliases < MAX_TRACK_ALIASES; i++) {
            const branch *other = &known->directions.list[i];
            if (other != leader && !other->ruled_out) {
                sight(self, other->filter.toward, &room.track_aliases[aliases++]);
                out->alias_count++;
            }
        }
    }
    return count;
}

uint32_t tracker_execute(tracker *self, const doa_answer *answer, track_room room) {
    take_pose(self, answer);
    advance_tracks(self, &answer->frame);
    assign(self, answer);
    for (int source = 0; source < self->table.sources; source++) {
        room.source_tracks[source] =
            self->track_of[source] != UNASSIGNED ? feed(self, source) : NO_TRACK;
    }
    start_tracks(self, answer->frame.time_ns);
    return report(self, room);
}
