#include "dsp/track/attitude.h"

#include "core/answer.h"
#include "dsp/array/shape.h"

/* Within three degrees of the pole an azimuth's sigma may have been cut off at its limit. */
static const float POLAR_COSINE = 0.05F;

static const vec3 UP = {0, 0, 1};

typedef struct {
    float sine, cosine;
} angle;

static angle angle_of(double degrees) {
    angle made = {0, 1};
    if (!isnan(degrees)) {
        double within_deg = fabs(degrees) <= 360 ? degrees : fmod(degrees, 360);
        sincosf((float)(within_deg / DEGREES_PER_RADIAN), &made.sine, &made.cosine);
    }
    return made;
}

attitude attitude_of(const array_settings *settings) {
    attitude self = {.kind = SIGHT_SPHERE};
    if (range_span_deg(settings->azimuth) == 0) {
        self.kind = SIGHT_ELEVATION;
    } else if (range_span_deg(settings->elevation) == 0) {
        array_shape shape = shape_of(settings);
        shape_axes axes = shape_in_space(&shape);
        angle level = angle_of(settings->elevation.from_deg);
        self.kind = axes.wide == 1 ? SIGHT_CONE : SIGHT_AZIMUTH;
        self.axis = vec3_of((float)axes.axis[0][0], (float)axes.axis[0][1], (float)axes.axis[0][2]);
        self.level_sine = level.sine;
        self.level_cosine = level.cosine;
    }
    attitude_set(&self, (doa_pose){NAN, NAN, NAN});
    return self;
}

void attitude_set(attitude *self, doa_pose pose) {
    if (self->kind == SIGHT_ELEVATION) {
        pose = (doa_pose){NAN, NAN, NAN};
    }
    angle heading = angle_of(pose.heading_deg);
    angle pitch = angle_of(pose.pitch_deg);
    angle roll = angle_of(pose.roll_deg);
    vec3 ahead = {pitch.cosine, -pitch.sine * roll.sine, -pitch.sine * roll.cosine};
    vec3 left = {0, roll.cosine, -roll.sine};
    self->rows[0] = vec3_plus(vec3_scaled(ahead, heading.cosine), heading.sine, left);
    self->rows[1] = vec3_plus(vec3_scaled(ahead, -heading.sine), heading.cosine, left);
    self->rows[2] = vec3_crossed(ahead, left);
    self->tilted = pose_is_tilted(pose);
}

static vec3 rotated(const attitude *self, vec3 u) {
    return vec3_of(vec3_dot(self->rows[0], u), vec3_dot(self->rows[1], u),
                   vec3_dot(self->rows[2], u));
}

static vec3 rotated_back(const attitude *self, vec3 u) {
    return vec3_plus(vec3_plus(vec3_scaled(self->rows[0], u.x), u.y, self->rows[1]), u.z,
                     self->rows[2]);
}

static vec3 flattened(vec3 u) {
    float length = sqrtf(u.x * u.x + u.y * u.y);
    return length > 0 ? vec3_of(u.x / length, u.y / length, 0) : vec3_of(1, 0, 0);
}

static vec3 at_level(const attitude *self, vec3 flat) {
    return vec3_plus(vec3_scaled(flat, self->level_cosine), self->level_sine, UP);
}

/* Where a cone about `axis` meets the fixed level, on the side that `near` lies on. */
static vec3 cone_at_level(const attitude *self, vec3 axis, vec3 near) {
    vec3 along = flattened(axis);
    vec3 across = vec3_crossed(UP, along);
    float reach = self->level_cosine * vec3_dot(axis, along);
    float cosine = clamp((vec3_dot(axis, near) - self->level_sine * axis.z) / reach, -1, 1);
    float sine = copysignf(sqrtf(1 - cosine * cosine), vec3_dot(near, across));
    return vec3_plus(vec3_scaled(along, cosine), sine, across);
}

/* Where the half plane of one of the array's azimuths meets the fixed level. */
static vec3 azimuth_at_level(const attitude *self, vec3 flat) {
    vec3 out = rotated(self, flat);
    vec3 up = rotated(self, UP);
    float slope = at_least(out.z * out.z + up.z * up.z, 1e-12F);
    float rest = copysignf(sqrtf(at_least(slope - square(self->level_sine), 0)), up.z);
    return flattened(vec3_plus(vec3_scaled(out, self->level_sine * out.z + rest * up.z),
                               self->level_sine * up.z - rest * out.z, up));
}

static vec3 onto_horizon(const attitude *self, vec3 flat) {
    if (!self->tilted) {
        return rotated(self, flat);
    }
    return self->kind == SIGHT_CONE
               ? cone_at_level(self, rotated(self, self->axis), rotated(self, at_level(self, flat)))
               : azimuth_at_level(self, flat);
}

world_fix attitude_to_world(const attitude *self, doa_direction direction, float azimuth_sigma_deg,
                            float elevation_sigma_deg) {
    bool upright = self->kind == SIGHT_ELEVATION;
    angle around = angle_of(upright ? direction.elevation_deg : direction.azimuth_deg);
    vec3 flat = {around.cosine, around.sine, 0};
    if (self->kind != SIGHT_SPHERE) {
        vec3 toward = onto_horizon(self, flat);
        float sigma_deg = upright ? elevation_sigma_deg : azimuth_sigma_deg;
        return (world_fix){toward, {vec3_scaled(vec3_crossed(UP, toward), sigma_deg)}};
    }
    angle rise = angle_of(direction.elevation_deg);
    vec3 toward = rotated(self, vec3_plus(vec3_scaled(flat, rise.cosine), rise.sine, UP));
    vec3 east = rotated(self, vec3_crossed(UP, flat));
    float east_deg = at_least(azimuth_sigma_deg * rise.cosine,
                              rise.cosine < POLAR_COSINE ? elevation_sigma_deg : 0);
    return (world_fix){toward,
                       {vec3_scaled(east, east_deg),
                        vec3_scaled(vec3_crossed(toward, east), elevation_sigma_deg)}};
}

static double longitude_deg(vec3 u) {
    return atan2f(u.y, u.x) * DEGREES;
}

static double latitude_deg(vec3 u) {
    return atan2f(u.z, sqrtf(u.x * u.x + u.y * u.y)) * DEGREES;
}

doa_direction attitude_to_array(const attitude *self, vec3 toward) {
    if (self->kind == SIGHT_ELEVATION) {
        return (doa_direction){NAN, clamp((float)longitude_deg(toward), -90, 90)};
    }
    if (self->kind == SIGHT_SPHERE) {
        vec3 u = rotated_back(self, toward);
        return (doa_direction){longitude_deg(u), latitude_deg(u)};
    }
    vec3 u = rotated_back(self, at_level(self, toward));
    bool on_cone = self->tilted && self->kind == SIGHT_CONE;
    return (doa_direction){longitude_deg(on_cone ? cone_at_level(self, self->axis, u) : u), NAN};
}

doa_bearing attitude_bearing(const attitude *self, vec3 toward) {
    return (doa_bearing){
        self->kind == SIGHT_ELEVATION ? NAN : bearing_within_turn(-longitude_deg(toward)),
        self->tilted && self->kind == SIGHT_SPHERE ? latitude_deg(toward) : NAN};
}

float attitude_tangents(const attitude *self, vec3 toward, vec3 *tangents) {
    return tangents_about(self->kind == SIGHT_SPHERE ? rotated(self, UP) : UP, toward, tangents);
}
