#include "bench/load/scene.h"

#include "proto/frames.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 4, ELEMENTS = 8, SNAPSHOTS = 256, SOURCES = 2 };

static const double AMPLITUDE = 4, ELEVATION_DEG = 10, TOLERANCE_DEG = 1.5;

const char SCENE_ARRAY[] =
    "{\"frequency_hz\": 77e9, \"sources\": 2,"
    " \"geometry\": {\"type\": \"ura\", \"columns\": 4, \"rows\": 2, \"spacing_wavelengths\": 0.5},"
    " \"scan\": {\"azimuth_deg\": [-60, 60], \"elevation_deg\": [-5, 30], \"step_deg\": 1}}";

static double azimuth_deg(uint64_t sequence, int source) {
    return (source == 0 ? -50 : 15) + (double)(sequence * (37 + 6 * source) % 350) / 10;
}

bool scene_agrees(uint64_t sequence, double one_deg, double other_deg) {
    return fabs(fmin(one_deg, other_deg) - azimuth_deg(sequence, 0)) <= TOLERANCE_DEG &&
           fabs(fmax(one_deg, other_deg) - azimuth_deg(sequence, 1)) <= TOLERANCE_DEG;
}

static float complex random_phasor(unsigned short state[3]) {
    return cexpf(I * (float)(2 * M_PI * erand48(state)));
}

static float complex steering(int element, double source_azimuth_deg) {
    double azimuth = source_azimuth_deg * M_PI / 180, elevation = ELEVATION_DEG * M_PI / 180;
    int column = element % COLUMNS, row = element / COLUMNS;
    return cexp(I * M_PI * (column * cos(elevation) * sin(azimuth) + row * sin(elevation)));
}

static void simulate(uint64_t sequence, float complex samples[ELEMENTS][SNAPSHOTS]) {
    unsigned short state[3] = {1, (unsigned short)sequence, 2};
    float complex signals[SOURCES][SNAPSHOTS];
    for (int n = 0; n < SOURCES * SNAPSHOTS; n++)
        signals[n % SOURCES][n / SOURCES] = AMPLITUDE * random_phasor(state);
    for (int e = 0; e < ELEMENTS; e++) {
        float complex first = steering(e, azimuth_deg(sequence, 0));
        float complex second = steering(e, azimuth_deg(sequence, 1));
        for (int n = 0; n < SNAPSHOTS; n++)
            samples[e][n] = first * signals[0][n] + second * signals[1][n] + random_phasor(state);
    }
}

static doa_frame shape(frame_kind kind) {
    return (doa_frame){
        .kind = kind, .type = SAMPLE_CF32, .channels = ELEMENTS, .snapshots = SNAPSHOTS};
}

size_t scene_frame_bytes(frame_kind kind) {
    doa_frame frame = shape(kind);
    return FRAME_HEADER_BYTES + frame_payload_bytes(&frame);
}

void scene_write_frame(frame_kind kind, uint64_t sequence, uint8_t *out) {
    doa_frame frame = shape(kind);
    frame.sequence = sequence;
    frame_write_header(&frame, out);
    float complex samples[ELEMENTS][SNAPSHOTS], covariance[ELEMENTS][ELEMENTS] = {0};
    simulate(sequence, samples);
    for (int i = 0; kind == FRAME_COVARIANCE && i < ELEMENTS; i++)
        for (int k = 0; k < ELEMENTS; k++)
            for (int n = 0; n < SNAPSHOTS; n++)
                covariance[i][k] += samples[i][n] * conjf(samples[k][n]) / SNAPSHOTS;
    const void *payload = kind == FRAME_COVARIANCE ? (void *)covariance : (void *)samples;
    memcpy(out + FRAME_HEADER_BYTES, payload, frame_payload_bytes(&frame));
}
