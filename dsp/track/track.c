#include "dsp/track/track.h"

/* A sequential test confirms a track at odds of 8000 to 1, and gives it up at 1 to 150. */
static const float CONFIRMING_SCORE = 9;
static const float HOPELESS_SCORE = -5;
/* A real source is taken to be missed in every second frame. */
static const float MISS_SCORE = 0.7F;
/* Any two directions fit a course, so it takes three to check one. */
enum { FEWEST_UPDATES = 3 };

/* A track coasts for as long as it has been seen, but within these limits. */
static const double FEWEST_COAST_FRAMES = 6.5;
static const double MOST_COAST_FRAMES = 15.5;
static const double MOST_COAST_S = 3; /* where that is more */
/* Whatever the settings say, it lives to see the next frame. */
static const double NEXT_FRAME = 1.5;
/* A merged source shows that the track's own may well be there, so its time counts so much. */
static const double MERGED_PACE = 0.125;
/* With this sigma a track no longer says where its source is. */
static const float LOST_SIGMA_DEG = 45;

/* In the assignment, as logs of odds. Any pair in the gate beats leaving both alone, and a
 * confirmed track is not robbed by one that an outlier began. */
static const float PAIR_GAIN = 60;
static const float CONFIRMED_GAIN = 5;
/* Levels fade and frequencies hop, so neither can forbid a pair. */
static const float SNR_SIGMA_DB = 4;
static const float MOST_SNR_LOSS = 2;
static const float MOST_FREQUENCY_LOSS = 12;
/* The share that a new source has in a track's level and frequency. */
static const float FEATURE_GAIN = 0.25F;

/* A merged source lies within so many sigmas of the two tracks' centre of power. */
static const float MERGED_SIGMAS = 4;
/* Two tracks that differ by fewer sigmas in both angle and rate follow one source. */
static const float DISTINCT_SIGMAS = 2;
/* That is not asked again within so many frames of a merge, in which the sigmas grow. */
static const float MERGE_MEMORY_FRAMES = 8;
/* Two sources that are closer than so many sigmas err by more than their sigmas say, which would
 * pass for a manoeuvre just before they merge. Their variance is widened, up to a limit. */
static const float RESOLVED_SIGMAS = 7;
static const float MOST_WIDENING = 9;
/* A source that is this much weaker hardly moves the other. */
static const float NEGLIGIBLE_DB = 10;

void track_start(track *self, const detection *found, int64_t time_ns, int axes) {
    const doa_source *source = found->source;
    self->id = NO_TRACK;
    self->born_ns = time_ns;
    self->age_s = self->seen_s = self->unseen_s = 0;
    self->updates = 1;
    self->score = 0;
    self->snr_db = source->snr_db;
    self->frequency_hz = source->frequency_hz;
    self->bandwidth_hz = source->bandwidth_hz;
    self->band = source->band;
    self->fed = true;
    self->merged = false;
    self->merged_frames_ago = INFINITY;
    branches_start(&self->directions, found, axes);
}

static bool has_expired(const track *self, const motion_step *step,
                        const tracking_settings *settings) {
    double unseen_s = self->fed ? step->elapsed_s : self->unseen_s;
    double frame_s = step->interval_s;
    if (unseen_s <= NEXT_FRAME * frame_s) {
        return false;
    }
    if (self->id == NO_TRACK) {
        return unseen_s > FEWEST_COAST_FRAMES * frame_s || self->score < HOPELESS_SCORE;
    }
    double longest_s = fmax(MOST_COAST_S, MOST_COAST_FRAMES * frame_s);
    double earned_s = fmin(fmax(self->seen_s, FEWEST_COAST_FRAMES * frame_s), longest_s);
    return unseen_s > (settings->coast_s > 0 ? settings->coast_s : earned_s);
}

bool track_advance(track *self, const motion_step *step, const tracking_settings *settings) {
    self->age_s += step->elapsed_s;
    self->unseen_s += self->merged ? MERGED_PACE * step->elapsed_s : step->elapsed_s;
    if (!self->fed) {
        self->score -= MISS_SCORE * step->elapsed_s / step->interval_s;
    }
    if (has_expired(self, step, settings) ||
        (self->id == NO_TRACK && self->score < HOPELESS_SCORE)) {
        return false;
    }
    self->merged_frames_ago =
        (self->merged ? 0 : self->merged_frames_ago) + step->elapsed_s / step->interval_s;
    self->fed = self->merged = false;
    branches_predict(&self->directions, step);
    return motion_angle_variance(&branches_leader(&self->directions)->filter) <
           square(LOST_SIGMA_DEG);
}

/* The log of a Gaussian's fall at this difference, up to a limit. 0 where it is not known. */
static float loss_of(float difference, float sigma, float most) {
    return isnan(difference + sigma) || difference == 0
               ? 0
               : at_most(square(difference / sigma) / 2, most);
}

float track_gain(const track *self, const detection *found, const branch_match *match) {
    const doa_source *source = found->source;
    if (match->likelihood == 0 || source->band != self->band) {
        return 0;
    }
    float loss = loss_of(source->snr_db - self->snr_db, SNR_SIGMA_DB, MOST_SNR_LOSS) +
                 loss_of((float)(source->frequency_hz - self->frequency_hz),
                         (source->bandwidth_hz + self->bandwidth_hz) / 2, MOST_FREQUENCY_LOSS);
    return at_least(PAIR_GAIN + logf(match->likelihood) - loss, 1) +
           (self->id != NO_TRACK ? CONFIRMED_GAIN : 0);
}

static bool are_distinct(const motion *one, const motion *other, float apart2_deg) {
    vec3 closing = vec3_plus(motion_velocity(one), -1, motion_velocity(other));
    return apart2_deg > square(DISTINCT_SIGMAS) *
                            (motion_angle_variance(one) + motion_angle_variance(other)) ||
           vec3_dot(closing, closing) >
               square(DISTINCT_SIGMAS) * (motion_rate_variance(one) + motion_rate_variance(other));
}

/* `apart` leads from one filter to the other, in degrees. */
static bool shares_source(const track *self, const track *other, const motion *beside, vec3 apart,
                          const branch_match *match, int axes) {
    const motion *own = &self->directions.list[match->branch].filter;
    bool seen_together = self->age_s > other->age_s - other->seen_s;
    if (!seen_together || !(other->merged_frames_ago < MERGE_MEMORY_FRAMES ||
                            are_distinct(own, beside, vec3_dot(apart, apart)))) {
        return false;
    }
    float lead_db = self->snr_db - other->snr_db;
    float share = isnan(lead_db) ? 0.5F : 1 / (1 + exp10f(lead_db / 10));
    for (int axis = 0; axis < axes; axis++) {
        /* Had the other's source vanished, this one would lie a whole pull from their centre. */
        float pull_deg = share * vec3_dot(apart, own->tangents[axis]);
        float miss_deg = match->seen.angle[axis] - own->estimate[axis].angle - pull_deg;
        float variance = match->seen.variance[axis] +
                         square(1 - share) * own->estimate[axis].angle_variance +
                         square(share) * motion_variance_along(beside, own->tangents[axis]);
        if (fabsf(miss_deg) > MERGED_SIGMAS * sqrtf(variance) + fabsf(pull_deg) / 2) {
            return false;
        }
    }
    return true;
}

void track_mind_neighbour(track *self, track *other, const detection *found, branch_match *match,
                          int axes) {
    vec3 toward = self->directions.list[match->branch].filter.toward;
    const motion *beside = &branches_nearest(&other->directions, toward)->filter;
    vec3 apart = vec3_scaled(vec3_plus(beside->toward, -1, toward), DEGREES);
    float apart2_deg = vec3_dot(apart, apart);
    if (apart2_deg > square(found->beamwidth_deg) || other->band != self->band) {
        return;
    }
    if (other->fed) {
        for (int axis = 0; axis < axes; axis++) {
            float *variance = &match->seen.variance[axis];
            float widening = square(RESOLVED_SIGMAS) * *variance / apart2_deg;
            if (widening > 1) {
                match->seen.crowded = true;
                *variance *= at_most(1 + widening, MOST_WIDENING);
            }
        }
    } else if (shares_source(self, other, beside, apart, match, axes)) {
        /* The source lies between the two and would bend both courses, so they keep their own. */
        other->merged = true;
        self->merged |= !(self->snr_db - other->snr_db > NEGLIGIBLE_DB);
    }
}

static double smoothed(double known, double fresh) {
    if (!isfinite(known) || !isfinite(fresh)) {
        return isfinite(fresh) ? fresh : known;
    }
    return known + FEATURE_GAIN * (fresh - known);
}

void track_update(track *self, const detection *found, const branch_match *match, float clutter,
                  const motion_step *step) {
    if (self->id == NO_TRACK && self->age_s > self->seen_s) {
        self->updates += self->updates < FEWEST_UPDATES;
        self->score += logf(match->likelihood / clutter);
    }
    self->seen_s = self->age_s;
    self->unseen_s = 0;
    /* A pair that is barely resolved can get levels that are tens of decibels too high. */
    float snr_db = found->source->snr_db > self->snr_db + SNR_SIGMA_DB ? self->snr_db + SNR_SIGMA_DB
                                                                       : found->source->snr_db;
    self->snr_db = (float)smoothed(self->snr_db, snr_db);
    self->frequency_hz = smoothed(self->frequency_hz, found->source->frequency_hz);
    self->bandwidth_hz = (float)smoothed(self->bandwidth_hz, found->source->bandwidth_hz);
    branches_update(&self->directions, found, match, step);
}

bool track_is_proven(const track *self, const tracking_settings *settings) {
    return self->updates >= FEWEST_UPDATES && self->score > CONFIRMING_SCORE &&
           self->age_s >= settings->confirm_s;
}
