/* The null spectrum on the search grid, a direction to a lane. */
#ifndef DSP_CPU_SCAN_H
#define DSP_CPU_SCAN_H

#include "dsp/music/cells.h"
#include "dsp/music/record.h"

enum { VECTORS_AT_ONCE = 4 };

TEAM size_t scan_scratch_bytes(const array_model *model) {
    return sizeof(complex_lanes) * model->size;
}

/* The steering vectors' power along `count` of the signal vectors. */
TEAM lanes power_along(const array_model *model, const complex_lanes *steering,
                       const float *vectors, int count) {
    complex_lanes sums[VECTORS_AT_ONCE] = {0};
    for (int i = 0; i < model->size; i++) {
        for (int k = 0; k < count; k++) {
            const float *entry = vectors + 2 * k * model->pitch + i;
            sums[k] = lanes_add_dot(
                sums[k], complex_lanes_of(lanes_of(entry[0]), lanes_of(entry[model->pitch])),
                steering[i]);
        }
    }
    lanes power = lanes_of(0);
    for (int k = 0; k < count; k++) {
        power += lanes_power(sums[k]);
    }
    return power;
}

TEAM lanes null_of(const array_model *model, const subspace *signal,
                   const complex_lanes *steering) {
    lanes null = lanes_of(1);
    for (int k = 0; k < signal->count; k += VECTORS_AT_ONCE) {
        const float *vectors = subspace_vector(signal, model, k);
        /* A constant count lets the sums stay in registers. */
        switch (signal->count - k) {
        case 1:
            return null - power_along(model, steering, vectors, 1);
        case 2:
            return null - power_along(model, steering, vectors, 2);
        case 3:
            return null - power_along(model, steering, vectors, 3);
        default:
            null -= power_along(model, steering, vectors, VECTORS_AT_ONCE);
        }
    }
    return null;
}

/* Writes up to LANES values past the last cell. */
static void scan(const array_model *model, const staged_frame *frame, const subspace *signal,
                 float *spectrum, float *scratch) {
    const search_grid *grid = &frame->grid;

    const float *weights = subspace_weights(signal);
    complex_lanes *steering = (complex_lanes *)scratch;
    int column = 0;
    int row = 0;
    for (int first = 0; first < grid_cells(grid); first += LANES) {
        float columns[LANES];
        float rows[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            columns[lane] = (float)column;
            rows[lane] = (float)row;
            row = row + 1 < grid->elevations ? row + 1 : 0;
            column += row == 0;
        }
        direction_lanes u =
            grid_directions(grid, lanes_load(columns), lanes_load(rows), frame->aperture);
        for (int i = 0; i < model->size; i++) {

            steering[i] = lanes_scaled(steering_toward(model, u, i), lanes_of(weights[i]));
        }
        lanes_store(spectrum + first, null_of(model, signal, steering));
    }
}

#endif
