/* One band on its way through band_search(), for the files that share that work. */
#ifndef DSP_WIDEBAND_STATE_H
#define DSP_WIDEBAND_STATE_H

#include "dsp/array/plan.h"
#include "dsp/fit/count.h"
#include "dsp/fit/state.h"
#include "dsp/wideband/search.h"

/* Neighbouring bins of a Hann window share noise, so together they count for about half. */
#define BINS_PER_INDEPENDENT 1.94F

typedef struct {
    vec3 direction;
    float variances[2];          /* along its tangents */
    double power, place, place2; /* sums over its bins, the last two times their place in the FFT */
    float null;
} band_source;

typedef struct {
    const frame_batch *batch;
    const band_bins *bins;
    band_memory *memory;
    array_model model;
    bin_request request; /* its directions are those of the fitted sources */
    const staged_frame *frames;
    bin_members *members;
    band_source fitted[MAX_SOURCES], from_onsets[MAX_SOURCES];
    int onset_count;
    double noise, closed_noise; /* summed over the open bins, and over the others */
    double least_steady_power;  /* under which a fitted source is a talker's reverberation */
    doa_error *error;
} band_state;

/* Refines the fitted sources together, and measures them and the noise. */
bool band_refine(band_state *self);
/* Finds the sources of sounds that come and go, and closes the bins that a room fills. */
bool band_find_onsets(band_state *self);
/* Finds and fits the other sources, in the bins that are open. */
bool band_find_steady(band_state *self);
/* Whether a fitted source is one that the onsets have given already, or its reverberation. */
bool band_hears_in_onsets(const band_state *self, int source);
/* Lists a source's direction and its aliases, the one to report first. Returns how many, up to
 * `room`, or 0 when out of memory. */
int band_list_aliases(band_state *self, const band_source *source, vec3 *directions, int room);

/* A signal subspace of one vector, on equal channels. Its vector is still to be written. */
static inline void begin_one_vector(subspace *signal, const array_model *model) {
    memset(signal, 0, subspace_bytes(model));
    *signal = (subspace){.live = model->size,
                         .known = 1,
                         .detected = 1,
                         .clear = 1,
                         .count = 1,
                         .vectors = 1,
                         .solved = true,
                         .scale = 1,
                         .noise = 1e-7F,
                         .noise_share = 1,
                         .snapshots = 1e6F,
                         .values = {1}};
    for (int i = 0; i < model->size; i++) {
        subspace_weights(signal)[i] = reciprocal_root((float)model->size);
    }
}

/* The rms phase between two directions at the top of the band, squared; 0 between mirror images. */
static inline float band_phase2(const band_state *self, vec3 u, vec3 v) {
    return region_phase2(&self->model.scan, self->request.top_aperture, vec3_plus(u, -1, v));
}

#endif
