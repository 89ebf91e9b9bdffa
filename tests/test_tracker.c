/* The assignment against every permutation, and the tracker on made-up sources. */
#include "core/stored_answer.h"
#include "ctl/random.h"
#include "dsp/track/assign.h"
#include "dsp/track/tracker.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static random_stream random_numbers = {1};

static double best_total(const gain_table *table, int source, unsigned taken) {
    if (source == table->sources) {
        return 0;
    }
    double best = best_total(table, source + 1, taken);
    for (int track = 0; track < table->tracks; track++) {
        if ((taken >> track & 1) == 0) {
            best = fmax(best, table->gains[source][track] +
                                  best_total(table, source + 1, taken | 1U << track));
        }
    }
    return best;
}

static void the_assignment_is_the_best_of_all(void **state) {
    (void)state;
    static gain_table table;
    for (int trial = 0; trial < 2000; trial++) {
        table.sources = trial % 6;
        table.tracks = trial % 7;
        for (int i = 0; i < table.sources * table.tracks; i++) {
            table.gains[i / table.tracks][i % table.tracks] =
                (float)fmax(0, floor(20 * random_share(&random_numbers) - 6));
        }
        int track_of[MAX_SOURCES];
        assign_sources(&table, track_of);
        double total = 0;
        unsigned taken = 0;
        for (int source = 0; source < table.sources; source++) {
            if (track_of[source] != UNASSIGNED) {
                assert_true((taken >> track_of[source] & 1) == 0 &&
                            table.gains[source][track_of[source]] > 0);
                taken |= 1U << track_of[source];
                total += table.gains[source][track_of[source]];
            }
        }
        assert_true(total == best_total(&table, 0, 0));
    }
}

static double positions_m[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
static array_settings settings = {
    .elements = 4, .positions_m = positions_m, .speed_mps = 1, .azimuth = {-180, 180}};
static _Atomic uint64_t last_id;
static stored_answer now;

static tracker *start(bool scans_elevation) {
    settings.elevation = scans_elevation ? (angle_range){-90, 90} : (angle_range){0, 0};
    last_id = 0;
    now.answer = (doa_answer){.frequency_hz = 4,
                              .heading_deg = NAN,
                              .result = {.sources = now.sources, .aliases = now.aliases}};
    tracker *made = tracker_create(&settings, &last_id);
    assert_non_null(made);
    return made;
}

static doa_source source_at(double azimuth_deg, double frequency_hz) {
    double noise_deg = 0.7 * (random_share(&random_numbers) - 0.5);
    return (doa_source){.direction = {azimuth_deg + noise_deg, NAN},
                        .azimuth_sigma_deg = 0.2F,
                        .snr_db = 10,
                        .frequency_hz = frequency_hz,
                        .bandwidth_hz = 0.01F,
                        .band = NO_BAND};
}

static uint32_t step(tracker *self, uint32_t sources, int64_t interval_ns) {
    now.answer.frame.time_ns += interval_ns;
    now.answer.result.source_count = sources;
    return tracker_execute(self, &now.answer,
                           (track_room){now.source_tracks, now.tracks, now.track_aliases});
}

/* By their directions alone, two that meet and turn back would be taken to have crossed. */
static void frequencies_tell_two_sources_apart_that_turn_back(void **state) {
    (void)state;
    tracker *self = start(false);
    uint64_t first_id = NO_TRACK;
    for (int i = -40; i <= 40; i++) {
        int rank = i & 1;
        now.sources[rank] = source_at(0.5 * fabs((double)i), 3);
        now.sources[1 - rank] = source_at(-0.5 * fabs((double)i), 4);
        step(self, 2, 1000000000);
        first_id = first_id != NO_TRACK ? first_id : now.source_tracks[rank];
        assert_int_equal(now.source_tracks[rank], first_id);
    }
    assert_int_equal(last_id, 2);
    tracker_destroy(self);
}

static void a_turn_rules_out_grating_lobes(void **state) {
    (void)state;
    tracker *self = start(false);
    for (int i = 0; i < 60; i++) {
        now.answer.heading_deg = i < 20 ? 0 : 0.5 * (i - 20);
        double sine = sin((now.answer.heading_deg - 70) * M_PI / 180);
        now.sources[0] = source_at(asin(sine + 1) * 180 / M_PI, NAN);
        now.sources[0].alias_count = 1;
        now.aliases[0] = source_at(asin(sine) * 180 / M_PI, NAN).direction;
        step(self, 1, 1000000000);
        assert_true(i != 19 || now.tracks->alias_count == 1);
    }
    assert_true(last_id == 1 && now.tracks->alias_count == 0);
    assert_true(fabs(now.tracks->sighting.compass.bearing_deg - 70) < 0.5);
    tracker_destroy(self);
}

static float wild_sigma(void) {
    const float sigmas_deg[] = {0, 1e-9F, 0.1F, 0.1F, 3, 180, INFINITY, NAN};
    return sigmas_deg[random_bits(&random_numbers) % 8];
}

static void wild_sources_and_times_give_finite_tracks(void **state) {
    (void)state;
    const int64_t intervals_ns[] = {0, 1, 1000, 1000000, 1000000000, 100000000000};
    tracker *self = start(true);
    for (int i = 0; i < 6000; i++) {
        for (int k = 0; k < MAX_SOURCES; k++) {
            now.sources[k] = source_at(k < 12 ? 30 * k : 360 * random_share(&random_numbers), NAN);
            now.sources[k].direction.elevation_deg = 45 * (k % 5 - 2);
            now.sources[k].azimuth_sigma_deg = wild_sigma();
            now.sources[k].elevation_sigma_deg = wild_sigma();
            now.sources[k].snr_db = wild_sigma();
        }
        int64_t interval_ns =
            intervals_ns[i % 97 == 0 ? (int)(random_bits(&random_numbers) % 6) : i / 1000];
        uint32_t tracks = step(self, random_bits(&random_numbers) % (MAX_SOURCES + 1), interval_ns);
        for (const doa_track *track = now.tracks; track < now.tracks + tracks; track++) {
            assert_true(fabs(track->sighting.direction.azimuth_deg) <= 180 &&
                        fabs(track->sighting.direction.elevation_deg) <= 90);
            assert_true(track->azimuth_sigma_deg > 0 && track->elevation_sigma_deg > 0 &&
                        track->age_s >= 0);
        }
    }
    assert_true(last_id > 10);
    tracker_destroy(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_assignment_is_the_best_of_all),
        cmocka_unit_test(frequencies_tell_two_sources_apart_that_turn_back),
        cmocka_unit_test(a_turn_rules_out_grating_lobes),
        cmocka_unit_test(wild_sources_and_times_give_finite_tracks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
