#include "ctl/workload.h"

#include "ctl/direction.h"
#include "ctl/random.h"
#include "ctl/replay.h"
#include "ctl/simulator.h"
#include "dsp/covariance/band.h"

#include <stdlib.h>

enum { SNR_DB = 10, AUTO_SOURCES = 2, CHECKED_FRAMES = 64, CHECKED_BYTES = 64 << 20 };

/* Places source `index` of `count` in a lane of its own, around the middle of the scan. */
static double spread(angle_range scan, size_t index, size_t count, random_stream *random) {
    double width_deg = fmin(0.75 * (scan.to_deg - scan.from_deg), fmax(90, 22.5 * (double)count));
    double place = ((double)index + 0.4 * random_share(random)) / (double)count;
    return (scan.from_deg + scan.to_deg) / 2 + width_deg * (place - 0.5);
}

/* Low, where azimuths lie far apart, but off the horizon, where a flat array sees no elevation. */
static double lift(angle_range scan, random_stream *random) {
    if (scan.from_deg <= 15 && scan.to_deg >= 25)
        return 15 + 10 * random_share(random);
    return scan.from_deg + (scan.to_deg - scan.from_deg) * (0.4 + 0.2 * random_share(random));
}

static scene draw_scene(const workload *self, random_stream *random) {
    angle_range azimuth = self->array->azimuth, elevation = self->array->elevation;
    scene drawn = {.count = self->sources};
    for (size_t i = 0; i < drawn.count; i++) {
        drawn.snr_db[i] = SNR_DB;
        drawn.directions[i].azimuth_deg = spread(azimuth, i, drawn.count, random);
        drawn.directions[i].elevation_deg = azimuth.from_deg == azimuth.to_deg
                                                ? spread(elevation, i, drawn.count, random)
                                                : lift(elevation, random);
    }
    return drawn;
}

static void fill(workload *self, simulator *source, const options *asked) {
    random_stream random = {~(uint64_t)given_or(asked->seed, 1)};
    scene now = draw_scene(self, &random);
    for (size_t i = 0; i < self->count; i++) {
        doa_frame frame = simulator_header(source);
        uint8_t *samples = self->samples + i * frame_payload_bytes(&frame);
        frame.sequence = i;
        frame.samples = samples;
        if (asked->hop)
            frame.frequency_hz *= 1 - 0.1 * random_share(&random);
        /* Averaging would smear sources that jump from frame to frame. */
        if (self->array->averaging == 0)
            now = draw_scene(self, &random);
        simulator_execute(source, &now, frame.frequency_hz, samples);
        self->frames[i] = frame;
        for (size_t k = 0; k < self->sources; k++)
            self->truths[i * self->sources + k] = now.directions[k];
    }
}

static size_t frames_to_fill(engine_room room, size_t frame_bytes) {
    size_t frames = room.bytes / frame_bytes + 1;
    return frames < room.frames ? frames : room.frames;
}

static bool allocate(workload *self, engine_room room, doa_frame header, doa_error *error) {
    size_t bytes = frame_payload_bytes(&header), batch = frames_to_fill(room, bytes);
    size_t checked = frames_to_fill((engine_room){CHECKED_FRAMES, CHECKED_BYTES}, bytes);
    self->count = batch > checked ? batch : checked;
    self->frames = calloc(self->count, sizeof *self->frames);
    self->truths = calloc(self->count, self->sources * sizeof *self->truths);
    self->samples = calloc(self->count, bytes);
    return (self->frames && self->truths && self->samples) || error_no_memory(error);
}

bool workload_make(workload *self, const job *task, engine_room room, doa_error *error) {
    const array_settings *array = &task->array->settings;
    size_t counted = array->max_sources < AUTO_SOURCES ? array->max_sources : AUTO_SOURCES;
    *self = (workload){.array = array, .sources = array->sources ? array->sources : counted};
    simulator *source = simulator_create(task, self->sources, OFFLINE_MAX_FRAME_BYTES, error);
    bool made = source && allocate(self, room, simulator_header(source), error);
    if (made)
        fill(self, source, &task->asked);
    simulator_destroy(source);
    return made;
}

/* The share of a beam's power that is lost by pointing it at `found`. Unlike an angle, it suits
 * every aperture, and it is 0 at an alias. */
static double pointing_loss(const array_settings *array, double frequency_hz, doa_direction truth,
                            doa_direction found) {
    double complex heard[MAX_ELEMENTS];
    response_ideal(array, truth, frequency_hz, heard);
    return 1 - response_beam_power(array, heard, direction_on_scan(array, found), frequency_hz) /
                   array->elements;
}

static bool reports(const workload *self, const doa_answer *answer, doa_direction truth, int band) {
    const doa_frame *frame = &answer->frame;
    /* Real samples have no carrier, so the beam is that of a frequency low in their band. */
    double frequency_hz = frame->frequency_hz > 0 ? frame->frequency_hz : frame->sample_rate_hz / 8;
    /* About a twentieth of the beam's width, and more where a frame is too short for that. */
    double most_loss = fmin(0.25, 0.005 + 10.0 / frame->snapshots / self->array->elements);
    for (size_t k = 0; k < answer->result.source_count; k++) {
        const doa_source *source = &answer->result.sources[k];
        if ((band_count(self->array) == 1 || source->band == band) &&
            pointing_loss(self->array, frequency_hz, truth, source->direction) <= most_loss) {
            return true;
        }
    }
    return false;
}

bool workload_check(const workload *self, const doa_answer *answer) {
    /* A source fills the sampled band, so each band of a list reports it. */
    int bands = band_count(self->array);
    int wanted = min_int((int)self->sources * bands, result_sources(self->array));
    const doa_direction *truths = self->truths + answer->frame.sequence * self->sources;
    int found = 0;
    for (int band = 0; band < bands; band++) {
        for (size_t i = 0; i < self->sources; i++) {
            found += reports(self, answer, truths[i], band);
        }
    }
    return (int)answer->result.source_count == wanted && found >= wanted;
}

void workload_release(workload *self) {
    free(self->frames);
    free(self->truths);
    free(self->samples);
}
