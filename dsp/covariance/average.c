#include "dsp/covariance/average.h"

/* Frames weigh in by their power. One that is this many times louder than the rest would rule the
 * average for long, and so would the rest after one that is as much quieter. */
static const double LEVEL_JUMP = 10;
/* Few snapshots scatter widely. Chance passes this log-likelihood ratio in 1 frame of 10^9. */
static const double JUMP_EVIDENCE = 20;
/* A gap is this many times the interval before it, and too long to be a sender's jitter. */
static const double GAP_INTERVALS = 10;
static const double SHORTEST_GAP_S = 1;

/* The poses in an average may scatter by this angle, over the aperture in wavelengths: a 300th of
 * the beam. That leaves a source's smear 44 dB below it. */
static const double MOST_SMEAR_DEG = 0.055;
/* A smaller part of the average is not worth keeping, and would be a faint ghost after a leap. */
static const double LEAST_KEPT_SHARE = 0.1;

static bool same_scene(average_scene a, average_scene b) {
    return a.tag == b.tag && a.first_frequency == b.first_frequency &&
           a.frequency_step == b.frequency_step && a.bins == b.bins;
}

/* The likelihood-ratio test for the equal variance of two Gaussian samples. */
static bool levels_differ(signal_level a, signal_level b) {
    if (fmax(a.power, b.power) <= LEVEL_JUMP * fmin(a.power, b.power)) {
        return false;
    }
    double pooled = (a.snapshots * a.power + b.snapshots * b.power) / (a.snapshots + b.snapshots);
    return a.snapshots * log(pooled / a.power) + b.snapshots * log(pooled / b.power) >
           JUMP_EVIDENCE;
}

/* A wild frame of few snapshots proves little by itself, so the next one is also held against the
 * level before it. */
static bool level_jumps(running_average *self, signal_level level) {
    signal_level usual = {self->power / self->weight, 1 / self->variance};
    bool returns = self->before_jump.snapshots > 0 && !levels_differ(level, self->before_jump);
    bool jumps = !returns && levels_differ(level, usual);
    self->before_jump = jumps ? usual : (signal_level){0};
    return jumps || returns;
}

static bool follows_gap(running_average *self, int64_t time_ns) {
    double interval_s = 1e-9 * fabs((double)time_ns - (double)self->time_ns);
    bool gap = interval_s > fmax(SHORTEST_GAP_S, GAP_INTERVALS * self->interval_s);
    self->interval_s = interval_s;
    return gap;
}

static bool continues(running_average *self, const average_frame *frame, double snapshots) {
    if (self->weight == 0 || !same_scene(frame->scene, self->scene)) {
        self->before_jump = (signal_level){0};
        return false;
    }
    bool jumps = level_jumps(self, (signal_level){frame->loudest_power, snapshots});
    return !follows_gap(self, frame->time_ns) && !jumps;
}

/* 0 where either is not stated. */
static double turn_between(double from_deg, double to_deg) {
    return isnan(to_deg - from_deg) ? 0 : remainder(to_deg - from_deg, 360);
}

static doa_pose turn_since_mean(const running_average *self, doa_pose now) {
    return (doa_pose){turn_between(self->pose.heading_deg, now.heading_deg),
                      turn_between(self->pose.pitch_deg, now.pitch_deg),
                      turn_between(self->pose.roll_deg, now.roll_deg)};
}

static double squared_angle(doa_pose turn) {
    return turn.heading_deg * turn.heading_deg + turn.pitch_deg * turn.pitch_deg +
           turn.roll_deg * turn.roll_deg;
}

/* Lowers `kept` until the earlier frames' poses lie near enough to this one's. */
static double kept_in_turn(const running_average *self, double kept, double fresh_trace,
                           doa_pose turn, double aperture) {
    double scatter = (self->pose_variance + squared_angle(turn)) * aperture * aperture;
    double allowed = MOST_SMEAR_DEG * MOST_SMEAR_DEG;
    if (scatter <= allowed || kept == 0) {
        return kept;
    }
    double share = allowed / scatter;
    return share < LEAST_KEPT_SHARE ? 0
                                    : fmin(kept, share / (1 - share) * fresh_trace / self->trace);
}

static void add_pose(running_average *self, doa_pose now, doa_pose turn, double share) {
    self->pose_variance = share * (self->pose_variance + (1 - share) * squared_angle(turn));
    self->pose =
        (doa_pose){now.heading_deg - share * turn.heading_deg,
                   now.pitch_deg - share * turn.pitch_deg, now.roll_deg - share * turn.roll_deg};
}

void average_add(running_average *self, double kept, const average_frame *frame,
                 staged_frame *staged) {
    double fresh = 1 - kept;
    kept = continues(self, frame, staged->snapshots) ? kept : 0;
    doa_pose turn = turn_since_mean(self, frame->pose);
    kept = kept_in_turn(self, kept, fresh * frame->trace, turn, frame->aperture);
    double earlier = kept * self->trace;
    self->scene = frame->scene;
    self->time_ns = frame->time_ns;
    self->weight = kept * self->weight + fresh;
    self->power = kept * self->power + fresh * frame->loudest_power;
    self->trace = earlier + fresh * frame->trace;

    staged->keep = earlier > 0 ? (float)(earlier / self->trace) : 0;
    staged->add = frame->trace > 0 ? (float)(fresh * frame->unit / self->trace) : 0;
    /* A frame weighs in by its power, so one loud frame leaves few snapshots that matter. */
    double share = earlier > 0 ? earlier / self->trace : 0;
    add_pose(self, frame->pose, turn, share);
    self->variance = share * share * self->variance + (1 - share) * (1 - share) / staged->snapshots;
    staged->snapshots = (float)(1 / self->variance);
    staged->unit_db = (float)(10 * log10(self->trace / self->weight));
}

void average_copy(running_average *self, const running_average *from) {
    work_buffer own = self->matrices;
    if (from->matrices.data != NULL && work_reserve(&own, from->matrices.bytes)) {
        memcpy(own.data, from->matrices.data, from->matrices.bytes);
        *self = *from;
        self->matrices = own;
    }
}
