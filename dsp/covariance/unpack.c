#include "dsp/covariance/raw.h"
#include "dsp/covariance/samples.h"
#include "dsp/covariance/unpacking.h"

/* The squares of samples within this factor of 1 fit a double with room to spare. */
static const double WIDEST_SAMPLE = 1e100;

int segment_length_for(size_t snapshots) {
    size_t segments = (snapshots - 1) / LONGEST_SEGMENT + 1;
    return round_up((int)((snapshots - 1) / segments + 1), SEGMENT_MULTIPLE);
}

/* Returns whether the frame's size suits float at the job's scale. */
static bool read_frame(unpacking *job) {
    bool covariance = job->frame->kind == FRAME_COVARIANCE;
    (covariance ? read_covariance : read_snapshots)(job);
    job->out->trace = 0;
    for (int element = 0; element < job->elements; element++) {
        job->out->trace += job->out->powers[element];
    }
    double power = job->out->trace / job->elements / (covariance ? 1 : job->frame->snapshots);
    return power_suits_float(power, job->frame->type);
}

static bool choose_scale(unpacking *job, doa_error *error) {
    double peak = 0;
    for (int element = 0; element < job->elements; element++) {
        peak = fmax(peak, samples_peak(job->frame, row_start(job, element), row_stride(job),
                                       frame_row_length(job->frame)));
        if (peak > WIDEST_SAMPLE) {
            return error_set(error, ERROR_BAD_SAMPLES,
                             "channel %zu holds a value that is NaN, infinite or above %g",
                             channel_of(job, element), WIDEST_SAMPLE);
        }
    }
    job->scale = peak > 1 / WIDEST_SAMPLE ? ldexp(1, -ilogb(peak)) : 1;
    return true;
}

frame_phases unpack_phases(const array_plan *plan, const doa_frame *frame) {
    const array_settings *settings = plan->settings;
    frame_phases phases = {0, 0};
    if (settings->delay_s != NULL) {
        double carrier_hz = frame->frequency_hz != 0 ? frame->frequency_hz : settings->frequency_hz;
        phases.retune_hz = carrier_hz - settings->calibration_hz;
    }
    double cycles = frame_stated(frame).doppler_cycles;
    if (settings->receivers > 0 && !isnan(cycles)) {
        phases.doppler_cycles = settings->conjugate ? -cycles : cycles;
    }
    return phases;
}

/* Returns the plan's own where the frame does not change them. */
static const complex32 *frame_corrections(const array_plan *plan, const doa_frame *frame,
                                          complex32 *room) {
    const array_settings *settings = plan->settings;
    frame_phases phases = unpack_phases(plan, frame);
    if (phases.retune_hz == 0 && phases.doppler_cycles == 0) {
        return plan->corrections;
    }
    for (uint32_t i = 0; i < settings->elements; i++) {
        room[i] = correction_for_frame(
            plan->corrections != NULL ? plan->corrections[i] : complex_of(1, 0),
            settings->delay_s != NULL ? settings->delay_s[i] : 0,
            settings->receivers > 0 ? (int)(i / settings->receivers) : 0, phases);
    }
    return room;
}

bool unpack_frame(const array_plan *plan, const doa_frame *frame, int segment_length,
                  complex32 *segments, unpacked_frame *out, doa_error *error) {
    complex32 corrections[MAX_ELEMENTS];
    unpacking job = {plan,
                     frame,
                     plan->model.elements,
                     segment_length,
                     segments,
                     out,
                     frame_corrections(plan, frame, corrections),
                     .scale = 1};
    if (!read_frame(&job)) {
        if (!choose_scale(&job, error)) {
            return false;
        }
        /* A sender that shares its memory can change a frame between the passes. */
        if (!read_frame(&job) && !(out->trace < SAFE_POWER * frame->snapshots * job.elements)) {
            return error_set(error, ERROR_BAD_SAMPLES, "the samples changed while they were read");
        }
    }
    return (frame->kind != FRAME_COVARIANCE || finish_covariance(&job, error)) &&
           (plan->decoupling == NULL || undo_coupling(&job, error));
}
