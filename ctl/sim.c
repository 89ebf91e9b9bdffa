#include "core/clock.h"
#include "ctl/client.h"
#include "ctl/compare.h"
#include "ctl/direction.h"
#include "ctl/pace.h"

enum { DEFAULT_RATE_HZ = 10, DEFAULT_PERIOD_S = 10, DEFAULT_SNR_DB = 20, DEFAULT_ECHO_DB = -6 };

static double turned_deg(const options *asked, double time_s) {
    return remainder(given_or(asked->turn_dps, 0) * time_s, 360);
}

/* NaN unless the command line gives the platform a heading or turns it. */
static double heading_at(const job *task, double time_s) {
    const options *asked = &task->asked;
    double usual_deg =
        isnan(asked->turn_dps) ? NAN : given_or(task->array->settings.heading_deg, 0);
    return given_or(asked->heading_deg, usual_deg) + turned_deg(asked, time_s);
}

/* The sources keep their bearings while the platform turns. */
static scene scene_at(const job *task, double time_s) {
    const options *asked = &task->asked;
    double way = (1 - cos(2 * M_PI * time_s / given_or(asked->period_s, DEFAULT_PERIOD_S))) / 2;
    scene now = {.count = asked->source_count};
    for (size_t i = 0; i < now.count; i++) {
        doa_direction from = direction_on_scan(&task->array->settings, asked->sources[i].from);
        doa_direction to = direction_on_scan(&task->array->settings, asked->sources[i].to);
        now.directions[i] =
            (doa_direction){from.azimuth_deg + way * (to.azimuth_deg - from.azimuth_deg) +
                                turned_deg(asked, time_s),
                            from.elevation_deg + way * (to.elevation_deg - from.elevation_deg)};
        now.snr_db[i] = given_or(asked->sources[i].snr_db,
                                 asked->sources[i].is_echo ? DEFAULT_ECHO_DB : DEFAULT_SNR_DB);
    }
    return now;
}

/* The scene's time follows the frames, not the clock, so that a seed repeats a run exactly. */
static bool stream(const job *task, simulator *source, sender *out, comparison *table,
                   doa_error *error) {
    double rate_hz = given_or(task->asked.rate_hz, DEFAULT_RATE_HZ);
    uint64_t frames = (uint64_t)given_or(task->asked.frames, 1e18);
    pace clock = {0};
    int64_t start_ns = wall_clock_ns();
    for (doa_frame frame = simulator_header(source); frame.sequence < frames; frame.sequence++) {
        if (frame.sequence > 0 && !pace_wait(&clock, rate_hz > 0 ? 1 / rate_hz : 0))
            break;
        double time_s = (double)frame.sequence / (rate_hz > 0 ? rate_hz : DEFAULT_RATE_HZ);
        scene now = scene_at(task, time_s);
        /* A tracker needs the scene's own time, also where the frames come faster or later. */
        frame.time_ns = task->array->settings.tracking.enabled
                            ? start_ns + (int64_t)(1e9 * fmin(time_s, 1e9))
                            : wall_clock_ns();
        frame_state(&frame, (frame_extension){{heading_at(task, time_s), NAN, NAN}, NAN});
        void *samples = sender_add(out, &frame, error);
        if (!samples)
            return false;
        simulator_execute(source, &now, frame.frequency_hz, samples);
        if ((rate_hz > 0 || table) && !sender_flush(out, error))
            return false;
        if (!table)
            console_progress(frame.sequence, (uint64_t)given_or(task->asked.frames, 0));
        else if (!comparison_show(table, &frame, &now, time_s, error))
            return false;
    }
    return sender_finish(out, error);
}

static bool stream_and_compare(const job *task, simulator *source, sender *out, doa_error *error) {
    comparison table;
    bool streamed =
        comparison_open(&table, task, error) && stream(task, source, out, &table, error);
    comparison_close(&table);
    return streamed;
}

bool run_sim(const job *task, doa_error *error) {
    if (task->asked.compare && task->asked.endpoint)
        return error_set(error, ERROR_BAD_CONFIG,
                         "--compare uses two sockets, so --endpoint cannot stand for them");
    if (!isnan(task->asked.ambient_db) && task->asked.ambient == NULL) {
        return error_set(error, ERROR_BAD_CONFIG, "--ambient-db needs --ambient");
    }
    console_catch_interrupts();
    simulator *source = simulator_create(task, task->asked.source_count,
                                         sender_max_frame_bytes(task->config), error);
    sender *out = source ? open_sender(task, isnan(task->asked.frames), error) : NULL;
    bool streamed = out && (task->asked.compare ? stream_and_compare(task, source, out, error)
                                                : stream(task, source, out, NULL, error));
    console_end_progress();
    sender_destroy(out);
    simulator_destroy(source);
    return streamed || error->code == ERROR_NONE;
}
