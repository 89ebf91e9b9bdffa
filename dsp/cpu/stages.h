/* Defines the table CPU_KERNELS for the instruction set in force. */
#ifndef DSP_CPU_STAGES_H
#define DSP_CPU_STAGES_H

#include "dsp/cpu/covariance.h"
#include "dsp/cpu/kernels.h"
#include "dsp/cpu/product.h"
#include "dsp/cpu/scan.h"
#include "dsp/music/band_sources.h"
#include "dsp/music/lanczos.h"
#include "dsp/music/sources.h"

static size_t finding_bytes(const array_model *model) {
    return sources_scratch_bytes(model, 1) + band_scratch_bytes(model, 1);
}

static size_t scratch_bytes(const array_model *model, int cells) {
    size_t solving = sizeof(float) * lanczos_scratch_floats(model);
    size_t finding = finding_bytes(model) + sizeof(grid_minimum) * most_minima(cells);
    return solving + scan_scratch_bytes(model) + finding;
}

static void solve(subspace *out, const array_model *model, const subspace_input *in,
                  float *scratch) {
    lanczos solver = lanczos_in(model, scratch);
    while (lanczos_step(&solver, out, model)) {
        hermitian_product(in->matrix, model->size, model->pitch, solver.operand, solver.product);
    }
}

static scanned_grid list_minima(const array_model *model, const search_grid *grid,
                                const float *spectrum, bool any, float *scratch) {
    grid_minimum *minima = (grid_minimum *)((char *)scratch + finding_bytes(model));
    int count = 0;
    if (any) {
        list_grid_minima(grid, spectrum, 0, 1, minima, &count);
    }
    return (scanned_grid){grid, spectrum, minima, count};
}

static void find(const array_model *model, const staged_frame *frame, const subspace *signal,
                 const float *spectrum, float *scratch, batch_findings out) {
    scanned_grid scanned = list_minima(model, &frame->grid, spectrum, signal->count > 0, scratch);
    *out.summaries = find_sources(model, frame, signal, &scanned, scratch, out);
}

static void find_in_band(const array_model *model, const frame_batch *batch, const void *subspaces,
                         const float *votes, float *scratch, batch_findings out) {
    scanned_grid scanned = list_minima(model, &batch->frames->grid, votes, true, scratch);
    *out.summaries = find_band_sources(model, batch, subspaces, &scanned, scratch, out);
}

const cpu_kernels CPU_KERNELS = {
    .name = CPU_KERNELS_NAME,
    .most_own_elements = LANES == 4 ? 8 : 32,
    .scratch_bytes = scratch_bytes,
    .row_power = row_power,
    .covariance = covariance,
    .weigh = subspace_weigh,
    .solve = solve,
    .adopt = subspace_adopt,
    .count = subspace_count,
    .scan = scan,
    .find = find,
    .find_in_band = find_in_band,
};

#endif
