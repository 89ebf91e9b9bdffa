/* The tracker's time for a frame with three moving sources. */
#include "dsp/track/tracker.h"

#include "core/clock.h"
#include "core/stored_answer.h"
#include "ctl/random.h"

#include <stdio.h>

enum { TRACKS = 3, FRAMES = 2000, ROUNDS = 200 };

typedef struct {
    const char *name;
    bool has_elevation, has_alias, turns;
} workload;

static doa_source sources[FRAMES][TRACKS];
static doa_direction aliases[FRAMES][TRACKS];

static double heading_at(workload load, int frame) {
    return load.turns ? 0.05 * frame : NAN;
}

static void draw_sources(workload load) {
    random_stream random = {1};
    for (int i = 0; i < FRAMES * TRACKS; i++) {
        int frame = i / TRACKS;
        int rank = i % TRACKS;
        float complex noise;
        random_noise(&random, 0.2F * (float)M_SQRT2, &noise, 1);
        double swing_deg = 10 * sin(frame / 100.0 + rank);
        double azimuth_deg =
            35 * rank + swing_deg + crealf(noise) + (load.turns ? heading_at(load, frame) : 0);
        doa_direction seen = {azimuth_deg,
                              load.has_elevation ? 20 + swing_deg + cimagf(noise) : NAN};
        sources[frame][rank] =
            (doa_source){seen, 0.2F, 0.2F, 10, 30, rank, load.has_alias, NAN, NAN, NO_BAND};
        aliases[frame][rank] = (doa_direction){-azimuth_deg, NAN};
    }
}

/* The best round counts, since others share the machine. */
static double time_us(tracker *timed, workload load) {
    static stored_answer room;
    doa_answer answer = {.frequency_hz = 4, .result.source_count = TRACKS};
    double best_s = INFINITY;
    uint32_t tracks = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start_ns = monotonic_ns();
        for (int frame = 0; frame < FRAMES; frame++) {
            answer.frame.time_ns = 100000000LL * frame;
            answer.heading_deg = heading_at(load, frame);
            answer.result.sources = sources[frame];
            answer.result.aliases = aliases[frame];
            tracks = tracker_execute(
                timed, &answer, (track_room){room.source_tracks, room.tracks, room.track_aliases});
        }
        best_s = fmin(best_s, seconds_since(start_ns));
    }
    return tracks == TRACKS ? 1e6 * best_s / FRAMES : NAN;
}

int main(void) {
    const workload loads[] = {{"One angle", false, false, false},
                              {"One angle, turning", false, false, true},
                              {"Two angles, turning", true, false, true},
                              {"One angle and a mirror image, turning", false, true, true}};
    double positions_m[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    _Atomic uint64_t last_id = 0;
    puts("| Three tracks | µs a frame |\n|---|---|");
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++) {
        double top_deg = loads[i].has_elevation ? 90 : 0;
        array_settings settings = {.elements = 4,
                                   .positions_m = positions_m,
                                   .speed_mps = 1,
                                   .azimuth = {-180, 180},
                                   .elevation = {0, top_deg}};
        tracker *timed = tracker_create(&settings, &last_id);
        if (timed == NULL) {
            return 1;
        }
        draw_sources(loads[i]);
        printf("| %s | %.2f |\n", loads[i].name, time_us(timed, loads[i]));
        tracker_destroy(timed);
    }
    return 0;
}
