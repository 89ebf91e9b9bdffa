/* Between the array's angles and the world, whose x is north, y west and z up. */
#ifndef DSP_TRACK_ATTITUDE_H
#define DSP_TRACK_ATTITUDE_H

#include "core/frame.h"
#include "core/result.h"
#include "dsp/array/settings.h"
#include "dsp/portable.h"

#define DEGREES ((float)DEGREES_PER_RADIAN)

/* What the scan measures. One angle alone is laid along the world's horizon. */
typedef enum {
    SIGHT_SPHERE,
    SIGHT_AZIMUTH,
    SIGHT_CONE,      /* a line's azimuth, which is really the angle to its axis */
    SIGHT_ELEVATION, /* no pose applies to it */
} sight_kind;

typedef struct {
    sight_kind kind;
    float level_sine, level_cosine; /* of a fixed elevation, taken as the sources' altitude */
    vec3 axis;                      /* of a line */
    bool tilted;
    vec3 rows[3]; /* of the rotation into the world */
} attitude;

/* A direction in the world, and its two independent errors of one sigma, in degrees. */
typedef struct {
    vec3 toward;
    vec3 errors[2];
} world_fix;

/* Level, and facing north. The settings are completed. */
attitude attitude_of(const array_settings *settings);
/* An angle that is NaN counts as 0. */
void attitude_set(attitude *self, doa_pose pose);

world_fix attitude_to_world(const attitude *self, doa_direction direction, float azimuth_sigma_deg,
                            float elevation_sigma_deg);
doa_direction attitude_to_array(const attitude *self, vec3 toward);
/* The altitude is known only for a tilted array that scans both angles. */
doa_bearing attitude_bearing(const attitude *self, vec3 toward);
/* The unit vectors along which the array's azimuth and elevation grow at `toward`. Returns the
 * cosine of that elevation. */
float attitude_tangents(const attitude *self, vec3 toward, vec3 *tangents);

static inline vec3 vec3_crossed(vec3 a, vec3 b) {
    return vec3_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* The tangents of longitude and latitude about an axis. Returns the latitude's cosine. */
static inline float tangents_about(vec3 pole, vec3 toward, vec3 *tangents) {
    const float at_pole = 1e-6F;
    vec3 east = vec3_crossed(pole, toward);
    float cosine = sqrtf(vec3_dot(east, east));
    if (cosine < at_pole) {
        east = vec3_crossed(fabsf(toward.x) < 0.5F ? vec3_of(1, 0, 0) : vec3_of(0, 1, 0), toward);
    }
    tangents[0] = vec3_scaled(east, 1 / sqrtf(vec3_dot(east, east)));
    tangents[1] = vec3_crossed(toward, tangents[0]);
    return at_least(cosine, at_pole);
}

#endif
