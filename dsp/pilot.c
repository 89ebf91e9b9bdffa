#include "dsp/pilot.h"

#include "dsp/cpu/library.h"
#include "dsp/unpack.h"

#include <complex.h>
#include <lapacke.h>

/* The pilot's eigenvalue must be this many times the next one. */
static const double LEAST_DOMINANCE = 4;
/* An element that gets less than this share of the mean pilot power has no phase to measure. */
static const double LEAST_SHARE = 1e-4;

struct pilot {
    array_settings bare;
    array_plan *plan;
    double toward[3];
    work_buffer segments;
    complex32 *partial;
    double *powers;
    double complex *steering;
    /* The covariance with the pilot's own phases turned out, so that carriers can be mixed. */
    double complex *sum;
};

pilot *pilot_create(const array_settings *settings, doa_direction source, doa_error *error) {
    pilot *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    size_t size = settings->elements;
    double azimuth = source.azimuth_deg / DEGREES_PER_RADIAN;
    double elevation = source.elevation_deg / DEGREES_PER_RADIAN;
    *self = (pilot){
        .bare = *settings,
        .toward = {cos(elevation) * cos(azimuth), cos(elevation) * sin(azimuth), sin(elevation)},
        .partial = calloc(size * size, sizeof *self->partial),
        .powers = calloc(size, sizeof *self->powers),
        .steering = calloc(size, sizeof *self->steering),
        .sum = calloc(size * size, sizeof *self->sum),
    };
    self->bare.gain_db = self->bare.phase_deg = NULL;
    self->plan = plan_create(&self->bare);
    if (!self->plan || !self->partial || !self->powers || !self->steering || !self->sum) {
        pilot_destroy(self);
        error_no_memory(error);
        return NULL;
    }
    library_hold_to_one_thread();
    return self;
}

static void steer(pilot *self, double frequency_hz) {
    for (size_t i = 0; i < self->bare.elements; i++) {
        double path_m = 0;
        for (int axis = 0; axis < 3; axis++) {
            path_m += (self->bare.positions_m[i][axis] - self->bare.positions_m[0][axis]) *
                      self->toward[axis];
        }
        self->steering[i] = cexp(2 * M_PI * I * path_m * frequency_hz / self->bare.speed_mps);
    }
}

static void add_matrix(pilot *self, const complex32 *matrix, double weight) {
    size_t size = self->bare.elements;
    for (size_t i = 0; i < size * size; i++) {
        self->sum[i] += weight * (matrix[i].re + I * (double)matrix[i].im) *
                        conj(self->steering[i / size]) * self->steering[i % size];
    }
}

bool pilot_add(pilot *self, const doa_frame *frame, doa_error *error) {
    double frequency_hz;
    if (!unpack_accepts(self->plan, frame, &frequency_hz, error)) {
        return false;
    }
    int size = (int)self->bare.elements;
    bool covariance = frame->kind == FRAME_COVARIANCE;
    int length = covariance ? size : segment_length_for(frame->snapshots);
    size_t values = (size_t)size * length;
    int segments = segments_of(frame, length);
    if (!work_reserve(&self->segments, sizeof(complex32) * values * segments)) {
        return error_no_memory(error);
    }
    complex32 *segment = self->segments.data;
    unpacked_frame unpacked = {.powers = self->powers};
    if (!unpack_frame(self->plan, frame, length, segment, &unpacked, error)) {
        return false;
    }
    steer(self, frequency_hz);
    for (int i = 0; i < segments; i++, segment += values) {
        if (!covariance) {
            library_covariance(segment, size, length, self->partial);
        }
        add_matrix(self, covariance ? segment : self->partial, unpacked.unit * frame->snapshots);
    }
    return true;
}

/* Gains are relative to their mean in dB, and phases to the first element's. */
static bool write_errors(const double complex *response, size_t size, double *gain_db,
                         double *phase_deg, doa_error *error) {
    double mean_db = 0;
    for (size_t i = 0; i < size; i++) {
        if (!(pow(cabs(response[i]), 2) * (double)size > LEAST_SHARE)) {
            return error_set(error, ERROR_BAD_SAMPLES,
                             "element %zu does not receive the pilot; check its cable", i);
        }
        gain_db[i] = 20 * log10(cabs(response[i]));
        phase_deg[i] = carg(response[i] * conj(response[0])) * DEGREES_PER_RADIAN;
        mean_db += gain_db[i] / (double)size;
    }
    for (size_t i = 0; i < size; i++) {
        gain_db[i] -= mean_db;
    }
    return true;
}

bool pilot_solve(pilot *self, double *gain_db, double *phase_deg, doa_error *error) {
    int size = (int)self->bare.elements;
    double *values = self->powers;
    if (LAPACKE_zheevd(LAPACK_ROW_MAJOR, 'V', 'U', size, self->sum, size, values) != 0) {
        return error_no_memory(error);
    }
    double dominance = values[size - 1] / fabs(values[size - 2]);
    if (!(dominance > LEAST_DOMINANCE)) {
        return error_set(error, ERROR_BAD_SAMPLES,
                         "no single source stands clear: the strongest is %.1f dB above the next "
                         "or the noise, and a pilot needs %.0f dB",
                         dominance > 1 ? 10 * log10(dominance) : 0, 10 * log10(LEAST_DOMINANCE));
    }
    for (int i = 0; i < size; i++) {
        self->steering[i] = self->sum[(size_t)i * size + size - 1];
    }
    return write_errors(self->steering, size, gain_db, phase_deg, error);
}

void pilot_destroy(pilot *self) {
    if (self == NULL) {
        return;
    }
    plan_destroy(self->plan);
    free(self->segments.data);
    free(self->partial);
    free(self->powers);
    free(self->steering);
    free(self->sum);
    free(self);
}
