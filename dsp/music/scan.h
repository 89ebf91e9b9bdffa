/* MUSIC's null spectrum (Schmidt, 1986) with a direction in each lane:
 *
 *     null(u) = 1 - |E^H a(u)|^2
 *
 * for the signal subspace E. This form cancels near a null, so it only says where the fit starts.
 */
#ifndef DSP_MUSIC_SCAN_H
#define DSP_MUSIC_SCAN_H

#include "dsp/music/cells.h"
#include "dsp/subspace/record.h"

enum { VECTORS_AT_ONCE = 4 };

/* A steering vector for each lane. Without room to keep them, each use makes them anew. */
typedef struct {
    manifold array;
    direction_lanes u;
    complex_lanes *kept;
} steering_lanes;

/* The CPU keeps them. A GPU's threads are too many for that. */
PORTABLE size_t steering_lanes_bytes(const array_model *model) {
    return TEAM_THREADS == 1 ? sizeof(complex_lanes) * model->size : 0;
}

TEAM complex_lanes weighted_entry(const steering_lanes *steering, int i) {
    return lanes_scaled(steering_toward(steering->array.model, steering->u, i),
                        lanes_of(steering->array.weights[i]));
}

TEAM steering_lanes steer_lanes(const manifold *array, direction_lanes u, void *room) {
    steering_lanes steering = {*array, u, TEAM_THREADS == 1 ? (complex_lanes *)room : NULL};
    FOR_ROLLED (i, TEAM_THREADS == 1 ? array->model->size : 0) {
        steering.kept[i] = weighted_entry(&steering, i);
    }
    return steering;
}

TEAM void add_powers(const steering_lanes *steering, const float *vectors, int count,
                     lanes powers[VECTORS_AT_ONCE]) {
    int pitch = steering->array.model->pitch;
    complex_lanes sums[VECTORS_AT_ONCE] = ZEROED;
    FOR_ROLLED (i, steering->array.model->size) {
        complex_lanes a = TEAM_THREADS == 1 ? steering->kept[i] : weighted_entry(steering, i);
        for (int k = 0; k < count; k++) {
            const float *entry = vectors + 2 * k * pitch + i;
            complex_lanes weight = complex_lanes_of(lanes_of(entry[0]), lanes_of(entry[pitch]));
            /* With few sums, a CPU would wait for each one's chain of multiplications. */
            sums[k] = TEAM_THREADS == 1 && count <= 2
                          ? lanes_add_scaled(sums[k], lanes_of(1),
                                             lanes_add_dot(complex_lanes_zero(), weight, a))
                          : lanes_add_dot(sums[k], weight, a);
        }
    }
    for (int k = 0; k < count; k++) {
        powers[k] += lanes_power(sums[k]);
    }
}

/* Adds the steering vectors' power along each of a few vectors that lie back to back. A constant
 * count lets the sums stay in registers. */
TEAM void add_powers_along(const steering_lanes *steering, const float *vectors, int count,
                           lanes powers[VECTORS_AT_ONCE]) {
    switch (count) {
    case 1:
        add_powers(steering, vectors, 1, powers);
        break;
    case 2:
        add_powers(steering, vectors, 2, powers);
        break;
    case 3:
        add_powers(steering, vectors, 3, powers);
        break;
    default:
        add_powers(steering, vectors, VECTORS_AT_ONCE, powers);
    }
}

/* The steering vectors' power along all of `count` vectors. */
TEAM lanes power_along(const steering_lanes *steering, const float *vectors, int count) {
    lanes powers[VECTORS_AT_ONCE] = ZEROED;
    for (int k = 0; k < count; k += VECTORS_AT_ONCE) {
        add_powers_along(steering, vectors + 2 * k * steering->array.model->pitch, count - k,
                         powers);
    }
    return powers[0] + powers[1] + powers[2] + powers[3];
}

/* Writes the null spectrum of orthonormal vectors, and up to LANES values past its last cell. */
CREW void scan_nulls(const manifold *array, const search_grid *grid, const float *vectors,
                     int count, float *spectrum, void *room) {
    FOR_CREW_LANES (cell, grid_cells(grid)) {
        steering_lanes steering = steer_lanes(
            array, cell_directions(grid, lanes_counting_from(cell), array->aperture), room);
        lanes_store(spectrum + cell, 1.0F - power_along(&steering, vectors, count));
    }
}

TEAM manifold manifold_of(const array_model *model, const subspace *signal, float aperture) {
    manifold array = {model, subspace_weights(signal), aperture};
    return array;
}

/* The null spectrum at one direction, from a sum of squares that keeps its precision. */
TEAM float null_at(const manifold *array, const subspace *signal, vec3 u, float *vector) {
    const array_model *model = array->model;
    steering_vector(array, u, vector);
    vector_project_off(vector, subspace_vector(signal, model, 0), signal->count, model->size,
                       model->pitch);
    return vector_power(vector, model->size, model->pitch);
}

#endif
