#include "ctl/simulator.h"

#include "ctl/direction.h"
#include "ctl/random.h"
#include "dsp/staging.h"

#include <stdlib.h>
#include <string.h>

/* Signals are made a block at a time, so that they stay in the cache for every element. */
enum { DEFAULT_SNAPSHOTS = 256, BLOCK = 1024 };

struct simulator {
    const array_settings *array;
    array_plan *plan;
    doa_frame header;
    random_stream random;
    float complex signals[MAX_SOURCES][BLOCK];
    float complex steering[MAX_ELEMENTS][MAX_SOURCES];
};

static bool describe(simulator *self, const job *task, size_t max_frame_bytes, doa_error *error) {
    doa_frame *header = &self->header;
    *header = (doa_frame){
        .type = SAMPLE_CF32,
        .array_id = task->array->id,
        .channels = self->plan->least_channels,
        .snapshots = (uint32_t)given_or(task->asked.snapshots, DEFAULT_SNAPSHOTS),
        .frequency_hz = given_or(task->asked.frequency_hz, self->array->frequency_hz),
    };
    if (header->frequency_hz == 0)
        return error_set(error, ERROR_BAD_CONFIG,
                         "the array has no frequency_hz, so give one with --frequency");
    if (frame_payload_bytes(header) > max_frame_bytes)
        return error_set(error, ERROR_TOO_LARGE,
                         "--snapshots %u makes a frame of %zu bytes, above the limit of %zu",
                         header->snapshots, frame_payload_bytes(header), max_frame_bytes);
    double frequency_hz;
    search_grid grid;
    return staging_admit(self->plan, header, &frequency_hz, &grid, error);
}

simulator *simulator_create(const job *task, size_t max_frame_bytes, doa_error *error) {
    simulator *self = malloc(sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    self->array = &task->array->settings;
    self->plan = plan_create(self->array);
    self->random = (random_stream){(uint64_t)given_or(task->asked.seed, 1)};
    if (self->plan ? describe(self, task, max_frame_bytes, error) : error_no_memory(error))
        return self;
    simulator_destroy(self);
    return NULL;
}

doa_frame simulator_header(const simulator *self) {
    return self->header;
}

static double element_gain(const array_settings *array, uint32_t element) {
    return array->gain_db ? pow(10, array->gain_db[element] / 20) : 1;
}

static void steer(simulator *self, const scene *sources, double frequency_hz) {
    const array_settings *array = self->array;
    for (size_t k = 0; k < sources->count; k++) {
        unit_vector source = toward(sources->directions[k]);
        for (uint32_t i = 0; i < array->elements; i++) {
            double phase = 2 * M_PI * frequency_hz * lead_s(array, i, source) +
                           (array->phase_deg ? array->phase_deg[i] * RADIANS_PER_DEGREE : 0);
            self->steering[i][k] =
                element_gain(array, i) * cexp(array->conjugate ? -I * phase : I * phase);
        }
    }
}

/* Spelled out, because C's complex product checks for NaN and so is not vectorised. */
static void add_scaled(float complex *sum, const float complex *signal, float complex factor,
                       size_t count) {
    float *out = (float *)sum, re = crealf(factor), im = cimagf(factor);
    const float *in = (const float *)signal;
    for (size_t i = 0; i < 2 * count; i += 2) {
        out[i] += re * in[i] - im * in[i + 1];
        out[i + 1] += re * in[i + 1] + im * in[i];
    }
}

static void write_block(simulator *self, const scene *sources, size_t count, uint8_t *out) {
    const array_settings *array = self->array;
    for (size_t k = 0; k < sources->count; k++)
        random_noise(&self->random, (float)pow(10, sources->snr_db[k] / 20), self->signals[k],
                     count);
    for (uint32_t i = 0; i < array->elements; i++) {
        float complex row[BLOCK];
        random_noise(&self->random, (float)element_gain(array, i), row, count);
        for (size_t k = 0; k < sources->count; k++)
            add_scaled(row, self->signals[k], self->steering[i][k], count);
        size_t channel = array->channels ? array->channels[i] : i;
        memcpy(out + channel * self->header.snapshots * sizeof *row, row, count * sizeof *row);
    }
}

void simulator_execute(simulator *self, const scene *sources, double frequency_hz, void *samples) {
    if (self->array->channels)
        memset(samples, 0, frame_payload_bytes(&self->header));
    steer(self, sources, frequency_hz);
    for (size_t done = 0, all = self->header.snapshots; done < all; done += BLOCK)
        write_block(self, sources, all - done < BLOCK ? all - done : BLOCK,
                    (uint8_t *)samples + done * sizeof(float complex));
}

void simulator_destroy(simulator *self) {
    if (self)
        plan_destroy(self->plan);
    free(self);
}
