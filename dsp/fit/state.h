/* What the crew shares while it fits one frame, and where that lies in memory. */
#ifndef DSP_FIT_STATE_H
#define DSP_FIT_STATE_H

#include "dsp/fit/input.h"
#include "dsp/fit/sweep.h"
#include "dsp/music/scan.h"
#include "dsp/subspace/whiteness.h"

/* Directions, and what they leave of each eigenvector. */
typedef struct {
    int count;
    int weakest;   /* the source that would be missed the least */
    bool resolved; /* no two sources are closer than the frame can tell */
    float cost;    /* of models with one count, the lowest is the best; infinite for none */
    vec3 directions[MAX_SOURCES];
    float residuals[MAX_SOURCES]; /* as shares of their power */
} source_model;

/* The unit vectors that a model is to explain. */
typedef struct {
    const float *vectors;
    const float *values; /* their eigenvalues */
    int rank;
    bool knows_noise; /* otherwise it is taken from the residuals */
    bool is_faint;    /* the vectors are weighed by their power alone, as in a beamformer */
} fit_target;

/* The last projection of the target on a model. See projection.h. */
typedef struct {
    float *steering, *slopes, *residuals; /* complex vectors, back to back */
    small_matrix gram, normal;
    int sources, angles;
} projection;

/* A place where a scan is highest, among those that it is gathered into. */
enum { SCAN_SLOTS = 512 };
typedef struct {
    float gain[SCAN_SLOTS], x[SCAN_SLOTS], y[SCAN_SLOTS], z[SCAN_SLOTS];
} scan_slots;

typedef struct {
    doa_source reported;
    float power;  /* in the subspace's units */
    float misfit; /* the residual of the eigenvectors that hold it */
    bool shown;
} measured_source;

/* Room that most frames never touch. */
typedef struct {
    source_model *models; /* the best with each count */
    source_model *spares; /* two */
    scan_slots *slots;
    float *spectrum;
    vec3 *aliases;
    float *alias_vector;
    void *steering_lanes;
    void *projection; /* for the largest */
} fit_workspace;

/* The crew's leader writes the plain members. */
typedef struct __attribute__((aligned(64))) {
    array_model model;
    staged_frame frame;
    fit_input in;
    fit_workspace room;
    size_t near_bytes; /* of fast memory behind this, for a projection that fits there */
    manifold array;
    fit_target target;
    projection projected;
    source_model current, trial;
    float sampling[MAX_SOURCES]; /* the variance of each entry of each eigenvector, from noise */
    float weights[MAX_SOURCES];  /* one over that variance with the array's errors */
    float steps[2 * MAX_SOURCES], gradient[2 * MAX_SOURCES];
    measured_source sources[MAX_SOURCES];
    int alias_ends[MAX_SOURCES]; /* where each source's list of directions ends in the workspace */
    int minimum_count;
    int trusted; /* leading eigenvalues that nothing but a source explains */
} fit_state;

/* Beyond those with an eigenvalue of their own, so many more sources are looked for at least. */
enum { ECHO_ROOM = 4 };

PORTABLE int most_modelled(const array_model *model, int rank) {
    int wanted =
        model->fixed_count > 0 ? model->fixed_count : max_int(rank + ECHO_ROOM, model->max_sources);
    return min_int(min_int(wanted, MAX_SOURCES), model->size - 1);
}

/* Returns the bytes that it takes. */
PORTABLE size_t carve_projection(const array_model *model, int sources, int rank, void *area,
                                 projection *out) {
    size_t used = 0;
    size_t vector_bytes = 2 * sizeof(float) * model->pitch;
    int angles = free_angles(&model->scan) * sources;
    out->sources = sources;
    out->angles = angles;
    out->steering = (float *)carve(area, &used, vector_bytes * sources);
    out->slopes = (float *)carve(area, &used, vector_bytes * angles);
    out->residuals = (float *)carve(area, &used, vector_bytes * rank);
    out->gram = carve_matrix(area, &used, sources + angles, sources + angles + rank);
    out->normal = carve_matrix(area, &used, angles, angles + 1);
    return used;
}

PORTABLE size_t projection_bytes(const array_model *model, int sources, int rank) {
    projection unused;
    return carve_projection(model, sources, rank, NULL, &unused);
}

/* Returns the bytes that it takes, for grids of up to `cells`. */
PORTABLE size_t carve_workspace(const array_model *model, int cells, void *area,
                                fit_workspace *out) {
    size_t used = 0;
    int most = most_modelled(model, model->capacity);
    out->models = (source_model *)carve(area, &used, sizeof(source_model) * (most + 1));
    out->spares = (source_model *)carve(area, &used, 2 * sizeof(source_model));
    out->slots = (scan_slots *)carve(area, &used, sizeof(scan_slots));
    out->spectrum = (float *)carve(area, &used, sizeof(float) * round_up(cells, ROW_MULTIPLE));
    out->aliases = (vec3 *)carve(area, &used, sizeof(vec3) * (MAX_ALIASES + MAX_SOURCES));
    out->alias_vector = (float *)carve(
        area, &used, sizeof(float) * max_int(2 * model->pitch, whiteness_scratch_floats(model)));
    out->steering_lanes = carve(area, &used, steering_lanes_bytes(model));
    out->projection = carve(area, &used, projection_bytes(model, most, model->capacity));
    return used;
}

TEAM void model_copy(source_model *to, const source_model *from) {
    crew_sync();
    FOR_CREW (i, TEAM_THREADS > 1 ? (int)(sizeof *to / sizeof(int)) : 1) {
        if (TEAM_THREADS > 1) {
            ((int *)to)[i] = ((const int *)from)[i];
        } else {
            *to = *from;
        }
    }
    crew_sync();
}

/* Puts a source at `index`, and ends the model there. */
TEAM void model_end_with(source_model *model, int index, vec3 u) {
    crew_sync();
    if (crew_leads()) {
        model->directions[index] = u;
        model->count = index + 1;
    }
    crew_sync();
}

#endif
