#include "engine/health.h"

#include "dsp/covariance/matrix.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const double KEPT_PER_FRAME = 0.9;

/* Weighted sums, in which each new frame has a weight of 1 - KEPT_PER_FRAME. */
typedef struct {
    double frames, peaks;
    double clipped_share, peak_db;
} health_totals;

struct health_record {
    pthread_mutex_t lock;
    uint32_t elements;
    health_totals totals;
    double powers[];
};

void health_sample_clear(health_sample *self, uint32_t elements) {
    memset(self, 0, offsetof(health_sample, powers) + sizeof *self->powers * elements);
}

void health_sample_add(health_sample *self, uint32_t elements, const unpacked_frame *frame) {
    self->frames++;
    self->clipped_share += frame->clipped_share;
    for (uint32_t i = 0; i < elements; i++) {
        self->powers[i] += frame->powers[i] * frame->unit;
    }
}

health_record *health_create(uint32_t elements) {
    health_record *self = calloc(1, sizeof *self + sizeof *self->powers * elements);
    if (self != NULL) {
        pthread_mutex_init(&self->lock, NULL);
        self->elements = elements;
    }
    return self;
}

static void blend(double *total, double kept, double sum, uint32_t count) {
    *total = kept * *total + (count > 0 ? sum * ((1 - kept) / count) : 0);
}

void health_add(health_record *self, const health_sample *sample) {
    double kept = pow(KEPT_PER_FRAME, sample->frames);
    double peak_kept = pow(KEPT_PER_FRAME, sample->peaks);
    pthread_mutex_lock(&self->lock);
    blend(&self->totals.frames, kept, sample->frames, sample->frames);
    blend(&self->totals.clipped_share, kept, sample->clipped_share, sample->frames);
    blend(&self->totals.peaks, peak_kept, sample->peaks, sample->peaks);
    blend(&self->totals.peak_db, peak_kept, sample->peak_db, sample->peaks);
    for (uint32_t i = 0; i < self->elements; i++) {
        blend(&self->powers[i], kept, sample->powers[i], sample->frames);
    }
    pthread_mutex_unlock(&self->lock);
}

void health_read(health_record *self, const array_settings *settings, array_health *out) {
    double powers[MAX_ELEMENTS];
    pthread_mutex_lock(&self->lock);
    health_totals totals = self->totals;
    memcpy(powers, self->powers, sizeof *powers * self->elements);
    pthread_mutex_unlock(&self->lock);

    int count = (int)self->elements;
    double strongest = 1e-300;
    for (int i = 0; i < count; i++) {
        strongest = fmax(strongest, powers[i]);
    }
    float shares[MAX_ELEMENTS] = {0};
    for (int i = 0; i < count; i++) {
        shares[i] = (float)(powers[i] / strongest);
    }
    for (int i = 0; i < count; i++) {
        /* The powers were measured after the calibration, and are shown as they arrive. */
        double gain_db = settings->gain_db != NULL ? settings->gain_db[i] : 0;
        out->power_db[i] =
            powers[i] > 0 ? (float)(10 * log10(powers[i] / totals.frames) + gain_db) : NAN;
        out->dead[i] =
            totals.frames > 0 && channel_is_weak(shares, 1, count, 1, i, DEAD_POWER_RATIO);
    }
    out->elements = self->elements;
    out->clipped_share = totals.frames > 0 ? (float)(totals.clipped_share / totals.frames) : 0;
    out->peak_db = totals.peaks > 0 ? (float)(totals.peak_db / totals.peaks) : NAN;
}

void health_copy(health_record *self, health_record *from) {
    pthread_mutex_lock(&from->lock);
    pthread_mutex_lock(&self->lock);
    self->totals = from->totals;
    memcpy(self->powers, from->powers, sizeof *self->powers * self->elements);
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_unlock(&from->lock);
}

void health_destroy(health_record *self) {
    if (self != NULL) {
        pthread_mutex_destroy(&self->lock);
    }
    free(self);
}
