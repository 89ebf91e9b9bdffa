#include "dsp/track/motion.h"

/* The two calm models accelerate by these shares of a source's sigma in each frame. A filter's
 * memory is about the root of their inverse: 140 frames and 18. */
static const float CALMEST_ACCELERATION = 1e-4F;
static const float CALM_ACCELERATION = 6e-3F;
/* A source may stray by half a beam in a frame, within these limits. */
static const float LEAST_SWERVE_DEG = 2;
static const float MOST_SWERVE_DEG = 10;
static const float SWERVE_SIGMAS = 4;
/* Turning back strays by twice the way that was expected. */
static const float MOST_REVERSAL_DEG = 15;

/* A target changes its manner about this often, and then takes on each with these chances. */
static const float MANNER_LASTS_S = 2;
static const float LEAST_CHANGE = 1e-3F;
static const float MOST_CHANGE = 0.03F;
static const per_model MANNERS = {0.55F, 0.25F, 0.15F, 0.05F};
/* A model less likely than this stays out of the estimate. Its variance can be a million times the
 * others', and would blur them. */
static const float LEAST_TRUSTED = 0.03F;

/* The plane is moved once the estimate is this far from its centre. */
static const float RECENTRE_DEG = 2;
/* Below this a float's rounding would count as motion. */
static const float LEAST_SIGMA_DEG = 1e-4F;

static float sum_of(per_model values) {
    return (values[0] + values[2]) + (values[1] + values[3]);
}

static per_model larger_of(per_model a, per_model b) {
    for (int i = 0; i < MOTION_MODELS; i++) {
        a[i] = at_least(a[i], b[i]);
    }
    return a;
}

static per_model all_models(float value) {
    return (per_model){value, value, value, value};
}

static void set_agility(motion *self, const plane_fix *fix, float beamwidth_deg, int axes) {
    float variance = at_most(fix->variance[0], fix->variance[axes > 1]);
    self->swerve_deg = clamp(beamwidth_deg / 2, LEAST_SWERVE_DEG, MOST_SWERVE_DEG);
    float calm = square(CALM_ACCELERATION) * variance;
    float agile = at_least(square(self->swerve_deg / SWERVE_SIGMAS), variance);
    self->acceleration_variance =
        (per_model){square(CALMEST_ACCELERATION) * variance, calm, sqrtf(calm * agile), agile};
}

static inline axis_estimate combine(const axis_models *models, per_model weight) {
    float angle = sum_of(weight * models->angle);
    float rate = sum_of(weight * models->rate);
    per_model ahead = models->angle - angle;
    per_model faster = models->rate - rate;
    return (axis_estimate){angle, rate, sum_of(weight * (models->angle_variance + ahead * ahead)),
                           sum_of(weight * (models->covariance + ahead * faster)),
                           sum_of(weight * (models->rate_variance + faster * faster))};
}

/* Expresses the axes in a plane that is turned by an angle with this cosine and sine. The part of
 * the covariance that would join the two axes is left out. */
static void turn_axes(axis_models models[2], float cosine, float sine) {
    const axis_models old[2] = {models[0], models[1]};
    for (int axis = 0; axis < 2; axis++) {
        const axis_models *own = &old[axis];
        const axis_models *other = &old[1 - axis];
        float mixed = axis == 0 ? sine : -sine;
        float kept = cosine * cosine;
        models[axis] = (axis_models){
            cosine * own->angle + mixed * other->angle, cosine * own->rate + mixed * other->rate,
            kept * own->angle_variance + (1 - kept) * other->angle_variance,
            kept * own->covariance + (1 - kept) * other->covariance,
            kept * own->rate_variance + (1 - kept) * other->rate_variance};
    }
}

/* Slides the plane along a great circle to the estimate, and lines it up with the meridian, along
 * which a source's two errors are independent. */
__attribute__((noinline)) static void recentre(motion *self, float distance_deg, int axes) {
    vec3 way = vec3_plus(vec3_scaled(self->tangents[0], self->estimate[0].angle / distance_deg),
                         self->estimate[1].angle / distance_deg, self->tangents[1]);
    float sine;
    float cosine;
    sincosf(distance_deg / DEGREES, &sine, &cosine);
    vec3 centre = vec3_plus(vec3_scaled(self->centre, cosine), sine, way);
    vec3 bend = vec3_plus(vec3_scaled(way, cosine - 1), -sine, self->centre);
    vec3 slid = vec3_plus(self->tangents[0], vec3_dot(self->tangents[0], way), bend);
    self->centre = vec3_scaled(centre, 1 / sqrtf(vec3_dot(centre, centre)));
    tangents_about(vec3_of(0, 0, 1), self->centre, self->tangents);
    for (int axis = 0; axis < axes; axis++) {
        self->models[axis].angle -= self->estimate[axis].angle;
    }
    if (axes == 2) {
        turn_axes(self->models, clamp(vec3_dot(slid, self->tangents[0]), -1, 1),
                  -vec3_dot(slid, self->tangents[1]));
    }
    for (int axis = 0; axis < axes; axis++) {
        self->estimate[axis] = combine(&self->models[axis], self->weight);
    }
}

static inline void estimate(motion *self, int axes) {
    for (int axis = 0; axis < axes; axis++) {
        self->estimate[axis] = combine(&self->models[axis], self->weight);
    }
    float distance2 = square(self->estimate[0].angle) + square(self->estimate[1].angle);
    if (distance2 > square(RECENTRE_DEG)) {
        recentre(self, sqrtf(distance2), axes);
    }
    /* The plane is the stereographic one, whose scale this near the centre is a short series. */
    float x = self->estimate[0].angle * (1 / DEGREES);
    float y = self->estimate[1].angle * (1 / DEGREES);
    float scale = 1 - (x * x + y * y) / 4;
    self->toward =
        vec3_plus(vec3_plus(vec3_scaled(self->centre, 2 * scale - 1), scale * x, self->tangents[0]),
                  scale * y, self->tangents[1]);
}

void motion_project(const motion *self, const world_fix *fix, plane_fix *seen) {
    float scale = 2 * DEGREES / at_least(1 + vec3_dot(fix->toward, self->centre), 1e-3F);
    seen->crowded = false;
    for (int axis = 0; axis < 2; axis++) {
        vec3 tangent = self->tangents[axis];
        seen->angle[axis] = scale * vec3_dot(fix->toward, tangent);
        seen->variance[axis] = square(LEAST_SIGMA_DEG) + square(vec3_dot(fix->errors[0], tangent)) +
                               square(vec3_dot(fix->errors[1], tangent));
    }
}

void motion_start(motion *self, const world_fix *fix, float beamwidth_deg, int axes) {
    *self = (motion){.probability = MANNERS, .weight = MANNERS, .centre = fix->toward};
    tangents_about(vec3_of(0, 0, 1), self->centre, self->tangents);
    plane_fix seen = {0};
    motion_project(self, fix, &seen);
    for (int axis = 0; axis < axes; axis++) {
        self->models[axis].angle_variance = all_models(seen.variance[axis]);
    }
    set_agility(self, &seen, beamwidth_deg, axes);
    estimate(self, axes);
}

/* The part of the gate that no sigma explains. */
static float leeway_deg(const motion *self, float rate_dps, const motion_step *step) {
    return self->swerve_deg + at_most(2 * fabsf(rate_dps) * step->interval_s, MOST_REVERSAL_DEG);
}

static void extrapolate(motion *self, const motion_step *step) {
    float time_s = step->elapsed_s;
    float frames = time_s / step->interval_s;
    per_model rate_noise = self->acceleration_variance * (frames / square(step->interval_s));
    for (int axis = 0; axis < step->axes; axis++) {
        axis_models *models = &self->models[axis];
        if (!self->has_moved) {
            models->rate_variance = all_models(square(step->first_rate_sigma_dps));
        }
        models->angle += time_s * models->rate;
        models->angle_variance +=
            time_s *
            (2 * models->covariance + time_s * (models->rate_variance + rate_noise * (1.0F / 3)));
        models->covariance += time_s * (models->rate_variance + rate_noise / 2);
        models->rate_variance += rate_noise;
    }
    self->has_moved = true;
    estimate(self, step->axes);
}

void motion_predict(motion *self, const motion_step *step) {
    if (step->elapsed_s > 0) {
        extrapolate(self, step);
    }
    float rate_dps = at_least(fabsf(self->estimate[0].rate), fabsf(self->estimate[1].rate));
    self->reach2_deg = 2 * (square(GATE_SIGMAS) * motion_angle_variance(self) +
                            square(leeway_deg(self, rate_dps, step)));
}

/* Each model's density of the fix. (1 + d²/16)^-8 stands for exp(-d²/2): it is as wide, cheaper,
 * and has the heavier tails that real errors have. */
static inline per_model densities(const motion *self, const plane_fix *fix, int axes) {
    per_model distance2 = {0};
    per_model spread = all_models(1);
    for (int axis = 0; axis < axes; axis++) {
        per_model miss = fix->angle[axis] - self->models[axis].angle;
        per_model inverse = 1 / (self->models[axis].angle_variance + fix->variance[axis]);
        distance2 += miss * miss * inverse;
        spread *= inverse * (1 / TWO_PI);
    }
    /* The floor keeps the powers clear of subnormal numbers, which are slow. */
    per_model density = larger_of(16 / (16 + distance2), all_models(3e-3F));
    density *= density;
    density *= density;
    for (int i = 0; i < MOTION_MODELS; i++) {
        spread[i] = sqrtf(spread[i]);
    }
    return density * density * spread;
}

float motion_likelihood(const motion *self, plane_fix *fix, const motion_step *step) {
    float reach = 0;
    for (int axis = 0; axis < step->axes; axis++) {
        const axis_estimate *known = &self->estimate[axis];
        float gate_deg = GATE_SIGMAS * sqrtf(known->angle_variance + fix->variance[axis]) +
                         leeway_deg(self, known->rate, step);
        reach += square((fix->angle[axis] - known->angle) / gate_deg);
    }
    if (!(reach < 1)) {
        return 0;
    }
    fix->density = densities(self, fix, step->axes);
    return sum_of(self->probability * fix->density);
}

/* A source that passed the gate is followed, even if the agile model did not expect it. */
static bool allow_jump(axis_models *models, float angle, float variance, float interval_s) {
    float missing = square((angle - models->angle[AGILE_MODEL]) / SWERVE_SIGMAS) - variance -
                    models->angle_variance[AGILE_MODEL];
    if (missing > 0) {
        models->angle_variance[AGILE_MODEL] += missing;
        models->rate_variance[AGILE_MODEL] += missing / square(interval_s);
    }
    return missing > 0;
}

static void correct(axis_models *models, float angle, float variance) {
    per_model inverse = 1 / (models->angle_variance + variance);
    per_model pull = (angle - models->angle) * inverse;
    per_model left = variance * inverse;
    models->angle += pull * models->angle_variance;
    models->rate += pull * models->covariance;
    /* The second term is a bound that only rounding could break. */
    models->rate_variance =
        larger_of(models->rate_variance - models->covariance * inverse * models->covariance,
                  models->rate_variance * left);
    models->angle_variance *= left;
    models->covariance *= left;
}

/* Each model takes over this share of the estimate, for the chance that the target has just changed
 * to its manner. */
static void mix(axis_models *models, const axis_estimate *known, per_model share) {
    per_model behind = known->angle - models->angle;
    per_model slower = known->rate - models->rate;
    per_model rest = 1 - share;
    models->angle += share * behind;
    models->rate += share * slower;
    models->angle_variance =
        rest * (models->angle_variance + share * behind * behind) + share * known->angle_variance;
    models->covariance =
        rest * (models->covariance + share * behind * slower) + share * known->covariance;
    models->rate_variance =
        rest * (models->rate_variance + share * slower * slower) + share * known->rate_variance;
}

void motion_update(motion *self, const plane_fix *fix, float beamwidth_deg,
                   const motion_step *step) {
    bool changed = fix->crowded;
    for (int axis = 0; axis < step->axes; axis++) {
        changed |= allow_jump(&self->models[axis], fix->angle[axis], fix->variance[axis],
                              step->interval_s);
    }
    per_model probability =
        self->probability * (changed ? densities(self, fix, step->axes) : fix->density);
    float total = sum_of(probability);
    per_model weight = larger_of(probability - LEAST_TRUSTED * total, all_models(0));
    self->weight = weight / sum_of(weight);
    probability /= total;
    for (int axis = 0; axis < step->axes; axis++) {
        correct(&self->models[axis], fix->angle[axis], fix->variance[axis]);
    }
    estimate(self, step->axes);

    float change = clamp(step->interval_s / MANNER_LASTS_S, LEAST_CHANGE, MOST_CHANGE);
    self->probability = (1 - change) * probability + change * MANNERS;
    for (int axis = 0; axis < step->axes; axis++) {
        mix(&self->models[axis], &self->estimate[axis], change * MANNERS / self->probability);
    }
    if (!fix->crowded) {
        set_agility(self, fix, beamwidth_deg, step->axes);
    }
}
