#include "daemon/poses.h"

#include "dsp/track/frame_clock.h"

#include <string.h>

/* NULL for an array that the engine does not have. */
static array_pose *find(pose_book *self, uint32_t array_id, const array_settings **settings) {
    uint32_t index = engine_lane_of(self->solver, true, array_id);
    if (index == engine_array_count(self->solver)) {
        return NULL;
    }
    *settings = engine_array_settings(self->solver, index);
    return &self->list[index];
}

void poses_attach(pose_book *self, const engine *solver) {
    size_t count = self->count;
    memcpy(self->before, self->list, sizeof *self->list * count);
    memset(self->list, 0, sizeof *self->list * count);
    self->solver = solver;
    self->count = count > 0 ? engine_array_count(solver) : 0;
    for (const array_pose *old = self->before; old < self->before + count; old++) {
        const array_settings *settings = NULL;
        bool stated = old->heading.stated || old->pitch.stated || old->roll.stated;
        array_pose *kept = stated ? find(self, old->array_id, &settings) : NULL;
        if (kept != NULL) {
            *kept = *old;
            /* A heading that was just put into the config is newer than the pose's. */
            kept->heading.stated &=
                isnan(settings->heading_deg) || settings->heading_deg == old->config_heading_deg;
        }
    }
}

static void note_angle(dated_angle *angle, double value_deg, const doa_answer *pose) {
    if (!isnan(value_deg)) {
        *angle = (dated_angle){true, value_deg, pose->frame.time_ns, pose->arrival_ns};
    }
}

static double own_or_fresh(double own_deg, const dated_angle *angle, const doa_answer *read,
                           double max_age_s) {
    if (!isnan(own_deg) || !angle->stated) {
        return own_deg;
    }
    double age_s = angle->time_ns != 0 && read->frame.time_ns != 0
                       ? seconds_between(angle->time_ns, read->frame.time_ns)
                       : seconds_between(angle->arrival_ns, read->arrival_ns);
    return fabs(age_s) <= max_age_s ? angle->value_deg : NAN;
}

bool poses_absorb(pose_book *self, doa_answer *read) {
    doa_frame *frame = &read->frame;
    const array_settings *settings = NULL;
    bool matters = read->error.code == ERROR_NONE && (self->count > 0 || frame->kind == FRAME_POSE);
    array_pose *known = matters ? find(self, frame->array_id, &settings) : NULL;
    if (known == NULL || !frame_check_extension(frame, &read->error)) {
        return false;
    }
    frame_extension stated = frame_stated(frame);
    doa_pose *pose = &stated.pose;
    if (frame->kind == FRAME_POSE) {
        self->count = engine_array_count(self->solver);
        known->array_id = frame->array_id;
        known->config_heading_deg = settings->heading_deg;
        note_angle(&known->heading, pose->heading_deg, read);
        note_angle(&known->pitch, pose->pitch_deg, read);
        note_angle(&known->roll, pose->roll_deg, read);
        return true;
    }
    pose->heading_deg =
        own_or_fresh(pose->heading_deg, &known->heading, read, settings->max_pose_age_s);
    pose->pitch_deg = own_or_fresh(pose->pitch_deg, &known->pitch, read, settings->max_pose_age_s);
    pose->roll_deg = own_or_fresh(pose->roll_deg, &known->roll, read, settings->max_pose_age_s);
    frame_state(frame, stated);
    frame->heading_is_stale = known->heading.stated && isnan(pose->heading_deg);
    return false;
}
