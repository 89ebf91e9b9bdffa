#include "bench/load/scene.h"

#include "proto/frames.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENTS = 8, SNAPSHOTS = 256, MOST_SNAPSHOTS = 1024, SOURCES = 2 };
enum { COUNTS = 100 }; /* of an integer sample, for 1 */

static const double AMPLITUDE = 4, ELEVATION_DEG = 10, TOLERANCE_DEG = 1.5;

#define SECTOR8_KEYS                                                                               \
    "\"frequency_hz\": 77e9,"                                                                      \
    " \"geometry\": {\"type\": \"ura\", \"columns\": 4, \"rows\": 2, \"spacing_wavelengths\": "    \
    "0.5},"                                                                                        \
    " \"scan\": {\"azimuth_deg\": [-60, 60], \"elevation_deg\": [-5, 30], \"step_deg\": 1}"

const char SCENE_ARRAY[] = "{\"sources\": 2, " SECTOR8_KEYS "}";

const scene_panel SECTOR8 = {"sector8", 4, 2, SNAPSHOTS, true, "{" SECTOR8_KEYS "}"};
const scene_panel PANEL256 = {
    "panel256",
    16,
    16,
    MOST_SNAPSHOTS,
    false,
    "{\"frequency_hz\": 77e9, \"geometry\": {\"type\": \"ura\", \"columns\": 16, \"rows\": 16,"
    " \"plane\": \"xy\", \"spacing_wavelengths\": 0.5}}"};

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

static float complex steering(const scene_panel *panel, uint32_t element,
                              double source_azimuth_deg) {
    double azimuth = source_azimuth_deg * M_PI / 180, elevation = ELEVATION_DEG * M_PI / 180;
    double toward[] = {cos(elevation) * cos(azimuth), cos(elevation) * sin(azimuth),
                       sin(elevation)};
    uint32_t column = element % panel->columns, row = element / panel->columns;
    return cexp(I * M_PI * (column * toward[panel->upright] + row * toward[panel->upright + 1]));
}

void scene_write_samples(const scene_panel *panel, sample_type type, uint64_t sequence, void *out) {
    unsigned short state[3] = {1, (unsigned short)sequence, 2};
    float complex signals[SOURCES][MOST_SNAPSHOTS];
    for (uint32_t n = 0; n < SOURCES * panel->snapshots; n++) {
        signals[n % SOURCES][n / SOURCES] = AMPLITUDE * random_phasor(state);
    }
    for (uint32_t e = 0; e < panel->columns * panel->rows; e++) {
        float complex first = steering(panel, e, azimuth_deg(sequence, 0));
        float complex second = steering(panel, e, azimuth_deg(sequence, 1));
        for (uint32_t n = 0; n < panel->snapshots; n++) {
            float complex value =
                first * signals[0][n] + second * signals[1][n] + random_phasor(state);
            int16_t counts[] = {(int16_t)lrintf(COUNTS * crealf(value)),
                                (int16_t)lrintf(COUNTS * cimagf(value))};
            out = mempcpy(out, type == SAMPLE_CI16 ? (void *)counts : (void *)&value,
                          sample_bytes(type));
        }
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
    scene_write_samples(&SECTOR8, SAMPLE_CF32, sequence, samples);
    for (int i = 0; kind == FRAME_COVARIANCE && i < ELEMENTS; i++)
        for (int k = 0; k < ELEMENTS; k++)
            for (int n = 0; n < SNAPSHOTS; n++)
                covariance[i][k] += samples[i][n] * conjf(samples[k][n]) / SNAPSHOTS;
    const void *payload = kind == FRAME_COVARIANCE ? (void *)covariance : (void *)samples;
    memcpy(out + FRAME_HEADER_BYTES, payload, frame_payload_bytes(&frame));
}
