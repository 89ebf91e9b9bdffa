#include "engine/situate.h"

/* A mirror whose normal rises by less than this stands upright. */
static const float UPRIGHT_RISE = 0.01F;
/* Two images that are closer than this are one direction. */
static const double SAME_IMAGE_DEG = 0.1;

bool situation_fill(situation *self, const array_plan *plan, _Atomic uint64_t *last_track_id) {
    const array_settings *settings = plan->settings;
    const scan_region *scan = &plan->model.scan;
    bool hides_mirror = scans_azimuth(scan) && !scan->crosses_mirror &&
                        vec3_dot(scan->mirror, scan->mirror) > 0 &&
                        fabsf(scan->mirror.z) < UPRIGHT_RISE;
    self->stance = attitude_of(settings);
    self->mirror_axis_deg =
        hides_mirror && settings->mirror_with_heading
            ? atan2((double)scan->mirror.x, -(double)scan->mirror.y) * DEGREES_PER_RADIAN
            : NAN;
    self->tracks = settings->tracking.enabled ? tracker_create(settings, last_track_id) : NULL;
    return self->tracks != NULL || !settings->tracking.enabled;
}

void situation_inherit(situation *self, const situation *previous) {
    if (self->tracks != NULL && previous->tracks != NULL) {
        tracker_inherit(self->tracks, previous->tracks);
    }
}

void situation_release(situation *self) {
    tracker_destroy(self->tracks);
}

static uint32_t add_alias(stored_answer *scratch, uint32_t used, doa_direction alias) {
    if (used < MAX_ALIASES) {
        scratch->aliases[used++] = alias;
    }
    return used;
}

static uint32_t add_image(const situation *self, stored_answer *scratch, uint32_t used,
                          doa_direction seen) {
    doa_direction image = {remainder(2 * self->mirror_axis_deg - seen.azimuth_deg, 360),
                           seen.elevation_deg};
    bool differs = fabs(remainder(image.azimuth_deg - seen.azimuth_deg, 360)) > SAME_IMAGE_DEG;
    return differs ? add_alias(scratch, used, image) : used;
}

static void list_mirror_images(const situation *self, doa_result *result, stored_answer *scratch) {
    uint32_t used = 0;
    for (uint32_t rank = 0; rank < result->source_count; rank++) {
        const doa_source *source = &result->sources[rank];
        doa_source *listed = &scratch->sources[rank];
        *listed = *source;
        listed->first_alias = used;
        used = add_image(self, scratch, used, source->direction);
        for (uint32_t i = 0; i < source->alias_count; i++) {
            doa_direction alias = result->aliases[source->first_alias + i];
            used = add_image(self, scratch, add_alias(scratch, used, alias), alias);
        }
        listed->alias_count = used - listed->first_alias;
    }
    result->sources = scratch->sources;
    result->aliases = scratch->aliases;
}

static doa_bearing bearing_of(const situation *self, const doa_answer *answer,
                              doa_direction direction) {
    doa_bearing found =
        attitude_bearing(&self->stance, attitude_to_world(&self->stance, direction, 0, 0).toward);
    return (doa_bearing){isnan(answer->heading_deg) ? NAN : found.bearing_deg, found.altitude_deg};
}

static void take_out_tilt(situation *self, doa_answer *answer, doa_pose pose,
                          stored_answer *scratch) {
    doa_result *result = &answer->result;
    pose.heading_deg = answer->heading_deg;
    attitude_set(&self->stance, pose);
    for (uint32_t rank = 0; rank < result->source_count; rank++) {
        scratch->source_bearings[rank] = bearing_of(self, answer, result->sources[rank].direction);
    }
    for (size_t i = 0; i < aliases_of(result->sources, result->source_count); i++) {
        scratch->alias_bearings[i] = bearing_of(self, answer, result->aliases[i]);
    }
    result->source_bearings = scratch->source_bearings;
    result->alias_bearings = scratch->alias_bearings;
}

bool situate(situation *self, doa_answer *answer, stored_answer *scratch, arena *room) {
    doa_result *result = &answer->result;
    doa_pose pose = frame_stated(&answer->frame).pose;
    bool mirrors = !isnan(answer->heading_deg) && !isnan(self->mirror_axis_deg);
    if (mirrors) {
        list_mirror_images(self, result, scratch);
    }
    if (pose_is_tilted(pose)) {
        take_out_tilt(self, answer, pose, scratch);
    }
    if (self->tracks != NULL) {
        result->track_count = tracker_execute(
            self->tracks, answer,
            (track_room){scratch->source_tracks, scratch->tracks, scratch->track_aliases});
        result->source_tracks = scratch->source_tracks;
        result->tracks = scratch->tracks;
        result->track_aliases = scratch->track_aliases;
    }
    return !(mirrors || result_has_additions(result)) || result_move_lists(result, room);
}
