#include "ctl/simulator.h"

#include "ctl/ambient.h"
#include "ctl/direction.h"
#include "ctl/random.h"
#include "dsp/covariance/staging.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { NARROW_SNAPSHOTS = 256, WIDE_SNAPSHOTS = 16384, MAX_LEAD_SNAPSHOTS = 1 << 24 };
enum { WIDE_TAPS = 32, BLOCK = 1024 /* snapshots, which stay in the cache for all taps */ };
enum { DEFAULT_AMBIENT_DB = 10 };
/* In samples, or for narrowband frames in cycles of the carrier. The fraction turns the phase. */
static const double DEFAULT_ECHO_DELAY = 20.3;

/* The way from a source to an element: one factor for a narrowband signal, and else a filter. */
typedef struct {
    const float complex *signal;
    size_t tap_count;
    float complex taps[WIDE_TAPS];
} path;

struct simulator {
    const array_settings *array;
    const options *asked;
    array_plan *plan;
    ambient *surroundings; /* NULL for none */
    doa_frame header;
    random_stream random;
    size_t margin; /* how far each signal reaches before and behind the frame */
    float complex *signals;
    double complex *ideal; /* each source's steering vector */
};

static bool describe(simulator *self, const job *task, size_t max_frame_bytes, doa_error *error) {
    doa_frame *header = &self->header;
    double carrier_hz = given_or(task->asked.frequency_hz, self->array->frequency_hz);
    double rate_hz = given_or(task->asked.sample_rate_hz, 0);
    *header = (doa_frame){
        .type = carrier_hz > 0 ? SAMPLE_CF32 : SAMPLE_F32,
        .array_id = task->array->id,
        .channels = self->plan->least_channels,
        .snapshots = (uint32_t)given_or(task->asked.snapshots,
                                        rate_hz > 0 ? WIDE_SNAPSHOTS : NARROW_SNAPSHOTS),
        .frequency_hz = carrier_hz,
        .sample_rate_hz = rate_hz,
    };
    if (carrier_hz == 0 && rate_hz == 0)
        return error_set(error, ERROR_BAD_CONFIG,
                         "the array has no frequency_hz, so give --frequency, or --sample-rate for "
                         "real samples");
    if (frame_payload_bytes(header) > max_frame_bytes)
        return error_set(error, ERROR_TOO_LARGE,
                         "--snapshots %u makes a frame of %zu bytes, above the limit of %zu",
                         header->snapshots, frame_payload_bytes(header), max_frame_bytes);
    admission admitted;
    return staging_admit(self->plan, header, &admitted, error);
}

static size_t signal_length(const simulator *self) {
    return self->header.snapshots + 2 * self->margin;
}

static bool is_echo(const simulator *self, size_t source) {
    return source < self->asked->source_count && self->asked->sources[source].is_echo;
}

static double echo_delay_s(const simulator *self, size_t source) {
    const doa_frame *header = &self->header;
    double unit_hz = header->sample_rate_hz > 0 ? header->sample_rate_hz : header->frequency_hz;
    return is_echo(self, source)
               ? given_or(self->asked->sources[source].delay_s, DEFAULT_ECHO_DELAY / unit_hz)
               : 0;
}

static bool surround(simulator *self, doa_error *error) {
    const options *asked = self->asked;
    if (asked->ambient != NULL) {
        self->surroundings = ambient_create(self->array, &self->header, asked->ambient,
                                            given_or(asked->ambient_db, DEFAULT_AMBIENT_DB), error);
    }
    return asked->ambient == NULL || self->surroundings != NULL;
}

static bool make_room(simulator *self, size_t sources, doa_error *error) {
    const array_settings *array = self->array;
    double most_s = 0;
    for (uint32_t i = 0; i < array->elements; i++)
        most_s = fmax(most_s, fabs(response_lead_s(array, i, (doa_direction){0, 0})) +
                                  fabs(response_lead_s(array, i, (doa_direction){90, 0})) +
                                  fabs(response_lead_s(array, i, (doa_direction){0, 90})));
    double latest_s = 0;
    for (size_t k = 0; k < sources; k++) {
        latest_s = fmax(latest_s, echo_delay_s(self, k));
    }
    double most_lead = (most_s + latest_s) * self->header.sample_rate_hz;
    if (most_lead > MAX_LEAD_SNAPSHOTS)
        return error_set(
            error, ERROR_TOO_LARGE,
            "at this --sample-rate a wave takes over %d samples to cross the array or to echo",
            MAX_LEAD_SNAPSHOTS);
    self->margin = self->header.sample_rate_hz > 0 ? (size_t)most_lead + WIDE_TAPS : 0;
    self->signals = calloc(sources * signal_length(self) + 1, sizeof *self->signals);
    self->ideal = calloc(sources * array->elements + 1, sizeof *self->ideal);
    return (self->signals && self->ideal) || error_no_memory(error);
}

simulator *simulator_create(const job *task, size_t sources, size_t max_frame_bytes,
                            doa_error *error) {
    simulator *self = calloc(1, sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    self->array = &task->array->settings;
    self->asked = &task->asked;
    self->plan = plan_create(self->array);
    self->random = (random_stream){(uint64_t)given_or(task->asked.seed, 1)};
    if ((self->plan ? describe(self, task, max_frame_bytes, error) : error_no_memory(error)) &&
        make_room(self, sources, error) && surround(self, error))
        return self;
    simulator_destroy(self);
    return NULL;
}

doa_frame simulator_header(const simulator *self) {
    return self->header;
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

/* Interpolates between samples. For real samples it keeps the positive frequencies alone, so that
 * a phase error turns them all one way. */
static double complex interpolation(const simulator *self, double offset) {
    double window = pow(cos(M_PI * offset / WIDE_TAPS), 2);
    if (sample_is_complex(self->header.type))
        return window * sinc(offset);
    return window * sinc(offset / 2) * cexp(I * M_PI * offset / 2);
}

static void trace(const simulator *self, double early_s, double complex response, path *way) {
    const array_settings *array = self->array;
    double lead = early_s * self->header.sample_rate_hz;
    bool wide = self->margin > 0;
    double first = wide ? floor(lead) + 1 - WIDE_TAPS / 2.0 : 0;
    way->signal += (ptrdiff_t)first;
    way->tap_count = wide ? WIDE_TAPS : 1;
    for (size_t i = 0; i < way->tap_count; i++) {
        double complex tap =
            wide ? response * interpolation(self, lead - first - (double)i) : response;
        way->taps[i] = array->conjugate ? conj(tap) : tap;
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

/* Each frame has the power that was asked for, so that no source fades out of a short one. */
static void draw_signal(simulator *self, double snr_db, float complex *signal, size_t length) {
    random_noise(&self->random, 1, signal, length);
    double energy = DBL_MIN;
    for (size_t i = 0; i < length; i++)
        energy += crealf(signal[i]) * crealf(signal[i]) + cimagf(signal[i]) * cimagf(signal[i]);
    double scale = pow(10, snr_db / 20) / sqrt(energy / (double)length);
    for (size_t i = 0; i < length; i++)
        signal[i] *= scale;
}

static void receive_block(simulator *self, uint32_t element, const path *ways, size_t way_count,
                          size_t first, uint8_t *row) {
    size_t count = self->header.snapshots - first < BLOCK ? self->header.snapshots - first : BLOCK;
    bool real = !sample_is_complex(self->header.type);
    float complex block[BLOCK];
    double noise_size = cabs(response_of_channel(self->array, element, 0)) * (real ? M_SQRT2 : 1);
    random_noise(&self->random, (float)noise_size, block, count);
    if (self->surroundings != NULL) {
        add_scaled(block, ambient_row(self->surroundings, element) + first, 1, count);
    }
    for (const path *way = ways; way < ways + way_count; way++)
        for (size_t i = 0; i < way->tap_count; i++)
            add_scaled(block, way->signal + first + i, way->taps[i], count);
    /* A complex number starts with its real part. */
    for (size_t i = 0; real && i < count; i++)
        memcpy(row + (first + i) * sizeof(float), &block[i], sizeof(float));
    if (!real)
        memcpy(row + first * sizeof *block, block, count * sizeof *block);
}

void simulator_execute(simulator *self, const scene *sources, double frequency_hz, void *samples) {
    const array_settings *array = self->array;
    size_t length = signal_length(self);
    size_t row_bytes = self->header.snapshots * sample_bytes(self->header.type);
    if (array->channels)
        memset(samples, 0, frame_payload_bytes(&self->header));
    if (self->surroundings != NULL) {
        ambient_execute(self->surroundings, &self->random);
    }
    const float complex *signals[MAX_SOURCES] = {0};
    double complex gains[MAX_SOURCES];
    for (size_t k = 0; k < sources->count; k++) {
        if (k > 0 && is_echo(self, k)) {
            signals[k] = signals[k - 1];
            gains[k] = pow(10, sources->snr_db[k] / 20) *
                       cexp(-2 * M_PI * I * frequency_hz * echo_delay_s(self, k));
        } else {
            draw_signal(self, sources->snr_db[k], self->signals + k * length, length);
            signals[k] = self->signals + k * length + self->margin;
            gains[k] = 1;
        }
        response_ideal(array, sources->directions[k], frequency_hz,
                       self->ideal + k * array->elements);
    }
    for (uint32_t i = 0; i < array->elements; i++) {
        path ways[MAX_SOURCES];
        for (size_t k = 0; k < sources->count; k++) {
            ways[k].signal = signals[k];
            const double complex *ideal = self->ideal + k * array->elements;
            trace(self, response_lead_s(array, i, sources->directions[k]) - echo_delay_s(self, k),
                  gains[k] * response_of_element(array, i, ideal, frequency_hz), &ways[k]);
        }
        uint8_t *row = (uint8_t *)samples + (array->channels ? array->channels[i] : i) * row_bytes;
        for (size_t first = 0; first < self->header.snapshots; first += BLOCK)
            receive_block(self, i, ways, sources->count, first, row);
    }
}

void simulator_destroy(simulator *self) {
    if (!self)
        return;
    ambient_destroy(self->surroundings);
    plan_destroy(self->plan);
    free(self->signals);
    free(self->ideal);
    free(self);
}
