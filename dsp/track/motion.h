/* The Kalman filter of one direction that moves over the sphere.
 *
 * Each axis of the tangent plane has an angle and a rate, driven by white acceleration. Nobody
 * knows how strong that is, so four filters from calm to agile run side by side, and each source
 * weighs them anew: the interacting multiple model filter. Angles are in degrees, and times in
 * seconds. */
#ifndef DSP_TRACK_MOTION_H
#define DSP_TRACK_MOTION_H

#include "dsp/track/attitude.h"

enum { MOTION_MODELS = 4, AGILE_MODEL = MOTION_MODELS - 1 };

typedef float per_model __attribute__((vector_size(MOTION_MODELS * sizeof(float))));

typedef struct {
    per_model angle, rate;
    per_model angle_variance, covariance, rate_variance;
} axis_models;

typedef struct {
    float angle, rate;
    float angle_variance, covariance, rate_variance;
} axis_estimate;

/* What all filters share in a frame. */
typedef struct {
    int axes;
    float elapsed_s;  /* since the last frame */
    float interval_s; /* between frames, as a rule */
    float first_rate_sigma_dps;
} motion_step;

typedef struct {
    per_model probability;
    per_model weight;                /* in the estimate */
    per_model acceleration_variance; /* in square degrees, per frame to the fourth */
    axis_models models[2];
    axis_estimate estimate[2];
    vec3 centre, tangents[2]; /* of the plane, which follows the estimate in steps */
    vec3 toward;              /* the estimate */
    float swerve_deg;         /* the most that a source strays from its course in a frame */
    float reach2_deg; /* no source without an error of its own passes the gate beyond its root */
    bool has_moved;
} motion;

/* A source in a filter's plane. */
typedef struct {
    float angle[2], variance[2];
    per_model density; /* of the fix in each model, once motion_likelihood() has let it in */
    bool crowded; /* a neighbour widens the variance, which then says nothing about the target */
} plane_fix;

void motion_start(motion *self, const world_fix *fix, float beamwidth_deg, int axes);
void motion_predict(motion *self, const motion_step *step);
void motion_project(const motion *self, const world_fix *fix, plane_fix *seen);
/* The probability density of the fix, per degree on each axis. 0 outside the gate. */
float motion_likelihood(const motion *self, plane_fix *fix, const motion_step *step);
void motion_update(motion *self, const plane_fix *fix, float beamwidth_deg,
                   const motion_step *step);

/* Chance leaves this gate in 1 frame of 16,000. */
#define GATE_SIGMAS 4.0F

/* A quick test that lets in all that the gate does, as (a + b)² is at most 2a² + 2b². */
static inline bool motion_may_reach(const motion *self, const world_fix *fix) {
    vec3 apart = vec3_plus(fix->toward, -1, self->toward);
    float variance =
        vec3_dot(fix->errors[0], fix->errors[0]) + vec3_dot(fix->errors[1], fix->errors[1]);
    return square(DEGREES) * vec3_dot(apart, apart) <
           self->reach2_deg + 2 * square(GATE_SIGMAS) * variance;
}

/* In degrees a second, as a vector in the world. */
static inline vec3 motion_velocity(const motion *self) {
    return vec3_plus(vec3_scaled(self->tangents[0], self->estimate[0].rate), self->estimate[1].rate,
                     self->tangents[1]);
}

static inline float motion_variance_along(const motion *self, vec3 tangent) {
    return square(vec3_dot(tangent, self->tangents[0])) * self->estimate[0].angle_variance +
           square(vec3_dot(tangent, self->tangents[1])) * self->estimate[1].angle_variance;
}

/* These two sum over the axes. */
static inline float motion_angle_variance(const motion *self) {
    return self->estimate[0].angle_variance + self->estimate[1].angle_variance;
}

static inline float motion_rate_variance(const motion *self) {
    return self->estimate[0].rate_variance + self->estimate[1].rate_variance;
}

#endif
