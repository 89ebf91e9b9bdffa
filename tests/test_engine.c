/* The engine on several threads: order, numbering, averaging and a reload's inheritance. */
#include "engine/from_config.h"
#include "engine/helpers.h"
#include "tests/support/config_text.h"
#include "tests/support/trial.h"

#include <semaphore.h>
#include <stdlib.h>

enum { FRAMES = 1500, SCENES = 16, SIZE = 4, SNAPSHOTS = 24, BAD_EVERY = 11, DEAD_ELEMENT = 2 };

#define LINE                                                                                       \
    "'frequency_hz': 299792458, 'geometry': {'type': 'ula', 'elements': 4, 'spacing_m': 0.5}, "    \
    "'sources': 1"

/* Even frames go to array 9, which averages, and odd ones to array 3. */
typedef struct {
    double complex *scenes[SCENES];
    uint64_t seed;
    int taken, end, delivered;
    doa_answer seen[FRAMES];
    double azimuths_deg[FRAMES];
} stream;

static double true_azimuth_deg(int frame) {
    return 5.0 * (frame % SCENES) - 40;
}

static size_t take(void *context, doa_answer *batch, engine_room room) {
    stream *self = context;
    size_t wanted = 1 + (size_t)(20 * reference_uniform(&self->seed));
    size_t count = 0;
    for (; count < wanted && count < room.frames && self->taken < self->end;
         count++, self->taken++) {
        int i = self->taken;
        doa_frame frame = {.type = SAMPLE_CF64,
                           .array_id = i % 2 ? 3 : 9,
                           .channels = i % BAD_EVERY ? SIZE : SIZE - 1,
                           .snapshots = SNAPSHOTS,
                           .sequence = i,
                           .samples = self->scenes[i % SCENES]};
        batch[count] = (doa_answer){.frame = frame, .has_header = true};
    }
    return count;
}

static void deliver(void *context, const doa_answer *batch, size_t count) {
    stream *self = context;
    for (size_t i = 0; i < count; i++, self->delivered++) {
        bool found = batch[i].error.code == ERROR_NONE && batch[i].result.source_count == 1;
        self->seen[self->delivered] = batch[i];
        self->azimuths_deg[self->delivered] =
            found ? batch[i].result.sources->direction.azimuth_deg : NAN;
    }
}

static stream *stream_create(void) {
    double positions[SIZE][3] = {{0, 0, 0}, {0, 0.5, 0}, {0, 1, 0}, {0, 1.5, 0}};
    stream *self = test_calloc(1, sizeof *self);
    for (int i = 0; i < SCENES; i++) {
        reference_source source = {true_azimuth_deg(i), 0, 30};
        self->scenes[i] =
            reference_scene((reference_array){SIZE, positions}, &source, 1, SNAPSHOTS, &self->seed);
        for (int t = 0; i % 2 && t < SNAPSHOTS; t++) {
            self->scenes[i][DEAD_ELEMENT * SNAPSHOTS + t] = 0;
        }
    }
    return self;
}

static void stream_destroy(stream *self) {
    for (int i = 0; i < SCENES; i++) {
        free(self->scenes[i]);
    }
    test_free(self);
}

static doa_config *two_arrays(int threads) {
    char text[1024];
    snprintf(text, sizeof text,
             "{'backend': '%s', 'threads': %d, 'arrays': [{'id': 9, 'averaging': 0.6, " LINE
             "}, {'id': 3, " LINE "}]}",
             trial_backend() == BACKEND_CUDA ? "cuda" : "cpu", threads);
    return valid_config(text);
}

/* Takes over from `previous`, if any, and destroys it. */
static engine *run_until(const doa_config *config, engine *previous, stream *frames, int end) {
    doa_error error;
    engine *self = engine_from_config(config, &error);
    assert_non_null(self);
    if (previous != NULL) {
        engine_inherit(self, previous);
        engine_destroy(previous);
    }
    frames->end = end;
    engine_port port = {.take = take, .deliver = deliver, .context = frames};
    assert_true(engine_start(self, &port, &error));
    assert_true(engine_join(self, &error));
    assert_int_equal(frames->delivered, end);
    return self;
}

static void assert_in_order(const stream *frames) {
    uint64_t next_index[2] = {0};
    for (int i = 0; i < FRAMES; i++) {
        const doa_answer *answer = &frames->seen[i];
        assert_int_equal(answer->frame.sequence, i);
        assert_int_equal(answer->error.code, i % BAD_EVERY ? ERROR_NONE : ERROR_WRONG_CHANNELS);
        if (i % BAD_EVERY) {
            assert_int_equal(answer->index, next_index[i % 2]++);
            assert_true(i % 2 == 0 || fabs(frames->azimuths_deg[i] - true_azimuth_deg(i)) <= 0.5);
        }
    }
}

static void threads_and_a_reload_change_no_answer(void **state) {
    (void)state;
    doa_config *one = two_arrays(1);
    doa_config *four = two_arrays(4);
    stream *plain = stream_create();
    stream *busy = stream_create();
    busy->seed++;
    engine_destroy(run_until(one, NULL, plain, FRAMES));
    engine_destroy(run_until(four, run_until(four, NULL, busy, FRAMES / 2), busy, FRAMES));
    assert_in_order(plain);
    assert_in_order(busy);
    for (int i = 0; i < FRAMES; i++) {
        assert_true(i % BAD_EVERY == 0 ||
                    fabs(plain->azimuths_deg[i] - busy->azimuths_deg[i]) <= 1e-2);
    }
    stream_destroy(plain);
    stream_destroy(busy);
    config_destroy(one);
    config_destroy(four);
}

static void health_shows_the_powers_and_the_dead_channel(void **state) {
    (void)state;
    doa_config *config = two_arrays(2);
    stream *frames = stream_create();
    engine *ran = run_until(config, NULL, frames, 2 * BAD_EVERY * 5);
    static array_health health;
    engine_health(ran, 1, &health);
    assert_int_equal(health.answers, BAD_EVERY * 5 - 5);
    for (int i = 0; i < SIZE; i++) {
        assert_int_equal(health.dead[i], i == DEAD_ELEMENT);
        assert_true(i == DEAD_ELEMENT ? isnan(health.power_db[i])
                                      : fabsf(health.power_db[i] - 30) <= 1);
    }
    assert_true(health.peak_db > 35 && health.clipped_share == 0);
    engine_destroy(ran);
    stream_destroy(frames);
    config_destroy(config);
}

typedef struct {
    stream frames;
    sem_t painted, all_delivered;
    int spectra_in_results;
    uint32_t points;
} viewing;

static size_t take_and_end_after_a_spectrum(void *context, doa_answer *batch, engine_room room) {
    viewing *self = context;
    size_t count = take(&self->frames, batch, room);
    if (count == 0) {
        sem_post(&self->all_delivered);
        sem_wait(&self->painted);
    }
    return count;
}

static void count_spectra(void *context, const doa_answer *batch, size_t count) {
    viewing *self = context;
    for (size_t i = 0; i < count; i++) {
        self->spectra_in_results +=
            batch[i].error.code == ERROR_NONE && batch[i].result.spectrum != NULL;
    }
}

static void show_at_the_end(void *context, size_t array_index, const doa_answer *answer,
                            bool for_screen) {
    (void)array_index, (void)for_screen;
    viewing *self = context;
    if (self->points == 0) {
        sem_wait(&self->all_delivered);
        self->points = answer->result.spectrum->azimuth.count;
        sem_post(&self->painted);
    }
}

/* The first spectrum is held up until the one worker has answered every frame. */
static void no_answer_waits_for_a_spectrum(void **state) {
    (void)state;
    doa_config *config = two_arrays(1);
    stream *frames = stream_create();
    static viewing viewer;
    viewer = (viewing){.frames = *frames};
    viewer.frames.end = FRAMES;
    sem_init(&viewer.painted, 0, 0);
    sem_init(&viewer.all_delivered, 0, 0);
    doa_error error;
    engine *viewed = engine_from_config(config, &error);
    engine_want_spectra(viewed, 1, 1);
    engine_port port = {.take = take_and_end_after_a_spectrum,
                        .deliver = count_spectra,
                        .show = show_at_the_end,
                        .context = &viewer};
    assert_true(engine_start(viewed, &port, &error) && engine_join(viewed, &error));
    assert_true(viewer.points > 180 && viewer.spectra_in_results == 0);
    engine_destroy(viewed);
    stream_destroy(frames);
    config_destroy(config);
}

/* Only a GPU engine has helpers, so this gives them to the unpacking directly. */
static void helpers_unpack_a_large_frame_as_one_thread_does(void **state) {
    (void)state;
    enum { ELEMENTS = 13, LENGTH = 9001, VALUES = ELEMENTS * 9 * LONGEST_SEGMENT };
    static int16_t samples[2 * ELEMENTS * LENGTH];
    static complex32 unpacked[2][VALUES];
    uint64_t seed = 1;
    for (int i = 0; i < 2 * ELEMENTS * LENGTH; i++) {
        samples[i] = (int16_t)(i % 10 == 0 ? INT16_MAX : 1000 * reference_uniform(&seed));
    }
    trial *t = trial_open(
        false, "'geometry': {'type': 'ula', 'elements': 13, 'spacing_m': 0.5}, 'remove_dc': true");
    helpers *crew = helpers_create(3);
    for (int run = 0; run < 20; run++) {
        doa_frame frame = {.type = SAMPLE_CI16,
                           .interleaved = run % 2,
                           .channels = ELEMENTS,
                           .snapshots = LENGTH,
                           .samples = samples};
        double powers[2][ELEMENTS];
        unpacked_frame out[] = {{.powers = powers[0]},
                                {.sharing = helpers_sharing(crew), .powers = powers[1]}};
        doa_error error;
        for (int i = 0; i < 2; i++) {
            assert_true(unpack_frame(t->arrays.arrays->plan, &frame, LONGEST_SEGMENT, unpacked[i],
                                     &out[i], &error));
            assert_at_most(fabs(out[i].clipped_share - 0.1), 1e-4);
        }
        assert_memory_equal(unpacked[0], unpacked[1], sizeof unpacked[0]);
        assert_memory_equal(powers[0], powers[1], sizeof powers[0]);
    }
    helpers_destroy(crew);
    trial_close(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_a_reload_change_no_answer),
        cmocka_unit_test(no_answer_waits_for_a_spectrum),
        cmocka_unit_test(helpers_unpack_a_large_frame_as_one_thread_does),
        cmocka_unit_test(health_shows_the_powers_and_the_dead_channel),
    };
    return run_on_each_backend(tests, sizeof tests / sizeof *tests);
}
