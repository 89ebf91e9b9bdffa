#include "dsp/covariance/average.h"

/* Frames weigh in by their power. One that is this many times louder than the rest would rule the
 * average for long, and so would the rest after one that is as much quieter. */
static const double LEVEL_JUMP = 10;
/* Few snapshots scatter widely. Chance passes this log-likelihood ratio in 1 frame of 10^9. */
static const double JUMP_EVIDENCE = 20;
/* A gap is this many times the interval before it, and too long to be a sender's jitter. */
static const double GAP_INTERVALS = 10;
static const double SHORTEST_GAP_S = 1;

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

void average_add(running_average *self, double kept, const average_frame *frame,
                 staged_frame *staged) {
    double fresh = 1 - kept;
    kept = continues(self, frame, staged->snapshots) ? kept : 0;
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
