/* What the crew shares while it fits one frame, and where that lies in memory. */
#ifndef DSP_FIT_STATE_H
#define DSP_FIT_STATE_H

#include "dsp/fit/input.h"
#include "dsp/fit/report.h"
#include "dsp/fit/sweep.h"
#include "dsp/music/scan.h"
#include "dsp/subspace/edge.h"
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
    int sources, angles, rank;
} projection;

/* A place where a scan is highest, among those that it is gathered into. */
enum { SCAN_SLOTS = 512 };
typedef struct {
    float gain[SCAN_SLOTS], x[SCAN_SLOTS], y[SCAN_SLOTS], z[SCAN_SLOTS];
} scan_slots;

/* Room that most frames never touch. */
typedef struct {
    source_model *models; /* the best with each count */
    source_model *spares; /* two */
    scan_slots *slots;
    float *spectrum;
    vec3 *aliases;
    int *alias_ends;
    float *alias_vector;
    void *steering_lanes;
    float *projection; /* for the largest */
} fit_workspace;

/* Fast memory that the crew shares. Room for a small projection follows it. */
typedef struct __attribute__((aligned(64))) {
    source_model models[2];
    float sampling[MAX_SOURCES], weights[MAX_SOURCES];
    float steps[2 * MAX_SOURCES], gradient[2 * MAX_SOURCES];
    measured_source sources[MAX_SOURCES];
    int counter;
} fit_memory;

/* Each thread has its own, and all keep theirs alike. */
typedef struct {
    const array_model *model; /* as it is at the frame's carrier */
    const staged_frame *frame;
    fit_input in;
    fit_workspace room; /* all NULL where the crew has none */
    float *near;        /* fast room for a projection */
    int near_floats;
    manifold array;
    fit_target target;
    projection projected;
    source_model *current, *trial;
    float *sampling; /* the variance of each entry of each eigenvector, from noise */
    float *weights;  /* one over that variance with the array's errors */
    float *steps, *gradient;
    measured_source *sources;
    int *counter;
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

/* Returns how many of the `floats` it takes. */
PORTABLE int carve_projection(const array_model *model, int sources, int rank, float *floats,
                              projection *out) {
    int vector = 2 * model->pitch;
    int angles = free_angles(&model->scan) * sources;
    int used = vector * (sources + angles + rank);
    out->sources = sources;
    out->angles = angles;
    out->rank = rank;
    out->steering = floats;
    out->slopes = floats + vector * sources;
    out->residuals = out->slopes + vector * angles;
    out->gram = carve_matrix(floats, &used, sources + angles, sources + angles + rank);
    out->normal = carve_matrix(floats, &used, angles, angles + 1);
    return used;
}

PORTABLE int projection_floats(const array_model *model, int sources, int rank) {
    projection unused;
    float origin;
    return carve_projection(model, sources, rank, &origin, &unused);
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
    out->alias_ends = (int *)carve(area, &used, sizeof(int) * MAX_SOURCES);
    out->alias_vector = (float *)carve(
        area, &used, sizeof(float) * max_int(2 * model->pitch, whiteness_scratch_floats(model)));
    out->steering_lanes = carve(area, &used, steering_lanes_bytes(model));
    out->projection = (float *)carve(
        area, &used, sizeof(float) * projection_floats(model, most, model->capacity));
    return used;
}

TEAM void model_keep_first(source_model *model, int most) {
    crew_sync();
    if (crew_leads()) {
        model->count = most > 0 ? min_int(model->count, most) : 0;
    }
    crew_sync();
}

/* A model without sources. Only the search judges a model, but any model may be copied. */
TEAM void model_begin(source_model *model, float cost) {
    model->count = model->weakest = 0;
    model->resolved = false;
    model->cost = cost;
}

TEAM void fit_begin(fit_state *self, const array_model *model, const fit_input *in,
                    fit_memory *memory, int near_floats) {
    const subspace *signal = in->signal;
    fit_workspace no_room = ZEROED;
    self->frame = in->frame.frame;
    self->model = model;
    self->in = *in;
    self->room = no_room;
    self->near = (float *)(memory + 1);
    self->near_floats = near_floats;
    self->array = manifold_of(self->model, signal, self->frame->aperture);
    bool knows_noise = self->frame->snapshots >= FEW_SNAPSHOTS && signal->noise > 0;
    fit_target target = {subspace_vector(signal, model, 0), signal->values,
                         knows_noise ? signal->count : signal->vectors, knows_noise, false};
    self->target = target;
    self->current = &memory->models[0];
    self->trial = &memory->models[1];
    self->sampling = memory->sampling;
    self->weights = memory->weights;
    self->steps = memory->steps;
    self->gradient = memory->gradient;
    self->sources = memory->sources;
    self->counter = &memory->counter;
    self->minimum_count = self->trusted = 0;
    crew_sync();
    if (crew_leads()) {
        model_begin(self->current, INFINITY);
        model_begin(self->trial, INFINITY);
    }
    crew_sync();
}

TEAM void model_copy(source_model *to, const source_model *from) {
    crew_sync();
    FOR_CREW (i, MAX_SOURCES) {
        to->directions[i] = from->directions[i];
        to->residuals[i] = from->residuals[i];
    }
    if (crew_leads()) {
        to->count = from->count;
        to->weakest = from->weakest;
        to->resolved = from->resolved;
        to->cost = from->cost;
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
