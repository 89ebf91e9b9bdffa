#include "dsp/array/pilot.h"

#include "dsp/covariance/staging.h"
#include "dsp/cpu/kernels.h"
#include "dsp/cpu/library.h"

#include <cblas.h>
#include <lapacke.h>

/* The pilot's eigenvalue must be this many times the next one. */
static const double LEAST_DOMINANCE = 4;
enum { FITTING_ROUNDS = 60 };

struct pilot {
    array_settings bare;
    array_plan *plan;
    doa_direction source;
    work_buffer staging;
    band_transform transform;
    complex32 *partial;
    double *powers;
    double complex *response;
    /* The covariance with the pilot's own phases turned out, so that wavelengths can be mixed. */
    double complex *sum;
};

pilot *pilot_create(const array_settings *settings, doa_error *error) {
    pilot *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    size_t size = settings->elements;
    *self = (pilot){
        .bare = *settings,
        .partial = calloc(size * size, sizeof *self->partial),
        .powers = calloc(size, sizeof *self->powers),
        .response = calloc(size, sizeof *self->response),
        .sum = calloc(size * size, sizeof *self->sum),
    };
    self->bare.gain_db = self->bare.phase_deg = self->bare.delay_s = NULL;
    self->bare.coupling = NULL;
    self->bare.sources = 1;
    self->plan = plan_create(&self->bare);
    if (!self->plan || !self->partial || !self->powers || !self->response || !self->sum) {
        pilot_destroy(self);
        error_no_memory(error);
        return NULL;
    }
    library_hold_to_one_thread();
    return self;
}

static void add_segments(pilot *self, const frame_batch *batch, const staged_frame *frame,
                         double weight) {
    size_t size = self->bare.elements;
    response_ideal(&self->bare, self->source, frame->aperture / self->plan->grid.aperture_per_hz,
                   self->response);
    for (int segment = 0; segment < frame->segments; segment++) {
        const complex32 *matrix =
            batch_segment(batch, &self->plan->model, frame->first_segment + segment);
        if (batch->kind == FRAME_SNAPSHOTS) {
            library_covariance(matrix, (int)size, batch->segment_length, self->partial);
            matrix = self->partial;
        }
        for (size_t i = 0; i < size * size; i++) {
            self->sum[i] += weight * (matrix[i].re + I * (double)matrix[i].im) *
                            conj(self->response[i / size]) * self->response[i % size];
        }
    }
}

/* Gives the batch its memory, and returns the part for the bins' moments. */
static bin_moments *make_room(pilot *self, frame_batch *batch) {
    const array_model *model = &self->plan->model;
    size_t values = batch_values(batch, model);
    size_t samples = (size_t)model->elements * batch->band.row_length;
    size_t aligned = (values / SEGMENT_MULTIPLE + 1) * SEGMENT_MULTIPLE;
    if (!work_reserve(&self->staging,
                      sizeof(complex32) * (aligned + samples) +
                          (sizeof(staged_frame) + sizeof(bin_moments)) * batch->frame_count) ||
        (batch_is_wideband(batch) &&
         !cpu_kernels_best()->prepare_transform(&self->transform, &batch->band))) {
        return NULL;
    }
    batch->values = self->staging.data;
    batch->band.samples = batch->values + aligned;
    batch->frames = (staged_frame *)(batch->band.samples + samples);
    return (bin_moments *)(batch->frames + batch->frame_count);
}

bool pilot_add(pilot *self, const doa_frame *frame, doa_direction source, doa_error *error) {
    self->source = source;
    admission admitted;
    if (!staging_admit(self->plan, frame, &admitted, error)) {
        return false;
    }
    frame_batch batch = {.kind = frame->kind};
    staging_shape_alone(&batch, self->plan, frame, &admitted);
    bin_moments *moments = make_room(self, &batch);
    if (moments == NULL) {
        return error_no_memory(error);
    }
    unpacked_frame unpacked = {.powers = self->powers};
    batch.frame_count = batch.segment_count = 0;
    if (!staging_add(&batch, self->plan, NULL, frame, &admitted, &unpacked, error)) {
        return false;
    }
    if (batch_is_wideband(&batch)) {
        cpu_kernels_best()->transform(&self->transform, &batch, &self->plan->model, moments);
    }
    for (int bin = 0; bin < batch.frame_count; bin++) {
        if (batch_is_wideband(&batch) && moments[bin].power > 0) {
            batch.frames[bin].aperture =
                band_aperture(&batch.band, (float)batch.frames[bin].fft_bin +
                                               moments[bin].first / moments[bin].power);
        }
        add_segments(self, &batch, &batch.frames[bin], unpacked.unit * frame->snapshots);
    }
    return true;
}

/* The diagonal holds each channel's noise too, which would skew a weak pilot's gains. So the
 * response is fitted to the other entries, from the eigenvector on. */
static void fit_off_diagonal(const double complex *matrix, size_t size, double complex *response) {
    for (int round = 0; size > 2 && round < FITTING_ROUNDS; round++) {
        for (size_t i = 0; i < size; i++) {
            double complex heard = 0;
            double others = 0;
            for (size_t k = 0; k < size; k++) {
                heard += k == i ? 0 : matrix[i * size + k] * response[k];
                others += k == i ? 0 : creal(response[k] * conj(response[k]));
            }
            response[i] = others > 0 ? heard / others : response[i];
        }
    }
}

/* Sets `response` to the leading eigenvector, at the size of its eigenvalue. */
static bool find_leading(pilot *self, double *dominance) {
    size_t size = self->bare.elements;
    double *values = self->powers;
    if (!work_reserve(&self->staging, sizeof *self->sum * size * size)) {
        return false;
    }
    double complex *vectors =
        memcpy(self->staging.data, self->sum, sizeof *self->sum * size * size);
    if (LAPACKE_zheevd(LAPACK_ROW_MAJOR, 'V', 'U', (int)size, vectors, (int)size, values) != 0) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        self->response[i] = vectors[i * size + size - 1] * sqrt(values[size - 1]);
    }
    *dominance = values[size - 1] / fabs(values[size - 2]);
    return true;
}

bool pilot_take(pilot *self, double complex *ratios, doa_error *error) {
    double dominance;
    size_t size = self->bare.elements;
    if (!find_leading(self, &dominance)) {
        return error_no_memory(error);
    }
    fit_off_diagonal(self->sum, size, self->response);
    memset(self->sum, 0, sizeof *self->sum * size * size);
    if (!(dominance > LEAST_DOMINANCE)) {
        return error_set(error, ERROR_BAD_SAMPLES,
                         "no single source stands clear: the strongest is %.1f dB above the next "
                         "or the noise, and a pilot needs %.0f dB",
                         dominance > 1 ? 10 * log10(dominance) : 0, 10 * log10(LEAST_DOMINANCE));
    }
    double length = cblas_dznrm2((int)size, self->response, 1);
    for (size_t i = 0; i < size; i++) {
        ratios[i] = self->response[i] / length;
    }
    return true;
}

void pilot_destroy(pilot *self) {
    if (self == NULL) {
        return;
    }
    plan_destroy(self->plan);
    free(self->staging.data);
    free(self->transform.memory.data);
    free(self->partial);
    free(self->powers);
    free(self->response);
    free(self->sum);
    free(self);
}
