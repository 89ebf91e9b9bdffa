#include "ctl/client.h"
#include "ctl/gpsd.h"
#include "ctl/pace.h"
#include "ctl/replay.h"

#include <string.h>

/* How long the frame lasts at the pace that was asked for; 0 for flat out. */
static bool find_duration(const replay *file, const doa_frame *frame, double *seconds,
                          doa_error *error) {
    const options *asked = &file->task->asked;
    *seconds = asked->rate_hz > 0 ? 1 / asked->rate_hz : 0;
    if (!asked->realtime)
        return true;
    if (frame->sample_rate_hz <= 0) {
        error_set(error, ERROR_BAD_FILE,
                  "states no sample rate, so --realtime needs --sample-rate");
        return replay_blame(file, error);
    }
    *seconds = frame->snapshots / frame->sample_rate_hz;
    return true;
}

static bool stream(replay *file, sender *out, doa_error *error) {
    pace clock = {0};
    double seconds = 0;
    for (doa_frame frame; replay_next(file, &frame, error);) {
        if (seconds > 0)
            pace_wait(&clock, seconds);
        if (!find_duration(file, &frame, &seconds, error))
            return false;
        void *samples = sender_add(out, &frame, error);
        if (!samples || !replay_read(file, samples, error) ||
            ((seconds > 0 || file->live) && !sender_flush(out, error)))
            return false;
    }
    return error->code == ERROR_NONE && sender_finish(out, error);
}

bool run_send(const job *task, doa_error *error) {
    if (task->asked.file_count > 0 &&
        strncmp(task->asked.files[0], GPSD_SCHEME, strlen(GPSD_SCHEME)) == 0) {
        return send_gpsd_headings(task, error);
    }
    if (!isnan(task->asked.mounting_deg)) {
        return error_set(error, ERROR_BAD_CONFIG, "--mounting applies only to " GPSD_SCHEME "HOST");
    }
    if (task->asked.realtime && !isnan(task->asked.rate_hz))
        return error_set(error, ERROR_BAD_CONFIG, "--realtime and --rate exclude each other");
    replay file;
    sender *out = NULL;
    if (replay_open(&file, task, sender_max_frame_bytes(task->config), error))
        out = open_sender(task, file.total == 0, error);
    bool sent = out && (stream(&file, out, error) || error->code == ERROR_NONE);
    sender_destroy(out);
    replay_close(&file);
    return sent;
}
