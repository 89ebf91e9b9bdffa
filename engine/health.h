/* A moving picture of an array's channels over about the last ten frames. */
#ifndef ENGINE_HEALTH_H
#define ENGINE_HEALTH_H

#include "dsp/covariance/unpack.h"
#include "engine/engine.h"

typedef struct health_record health_record;

/* Sums over the frames of one batch. */
typedef struct {
    uint32_t frames, peaks;
    double clipped_share, peak_db;
    double powers[MAX_ELEMENTS];
} health_sample;

void health_sample_clear(health_sample *self, uint32_t elements);
void health_sample_add(health_sample *self, uint32_t elements, const unpacked_frame *frame);

/* Any thread may use a record at any time. */
health_record *health_create(uint32_t elements);
void health_add(health_record *self, const health_sample *sample);
void health_read(health_record *self, const array_settings *settings, array_health *out);
void health_copy(health_record *self, health_record *from);
void health_destroy(health_record *self);

#endif
