/* Defines the table CPU_KERNELS for the instruction set in force. */
#ifndef DSP_CPU_STAGES_H
#define DSP_CPU_STAGES_H

#include "dsp/cpu/covariance.h"
#include "dsp/cpu/kernels.h"
#include "dsp/cpu/product.h"
#include "dsp/cpu/rows.h"
#include "dsp/cpu/scan.h"
#include "dsp/music/sources.h"
#include "dsp/subspace/lanczos.h"
#include "dsp/wideband/band_sources.h"
#include "dsp/wideband/bin_width.h"

static size_t scratch_bytes(const array_model *model, bool wideband) {
    return sizeof(float) * lanczos_scratch_floats(model) + scan_scratch_bytes(model) +
           (wideband ? band_scratch_bytes : sources_scratch_bytes)(model, 1);
}

static void solve(subspace *out, const array_model *model, const subspace_input *in,
                  float *scratch) {
    lanczos solver = lanczos_in(model, scratch);
    while (lanczos_step(&solver, out, model)) {
        hermitian_product(in->matrix, model->size, model->pitch, solver.operand, solver.product);
    }
}

static void find(const array_model *model, const subspace_input *in, subspace *signal,
                 const float *spectrum, grid_minimum *minima, float *scratch, batch_findings out) {
    int counter;
    scanned_grid scanned =
        list_grid_minima(&in->frame->grid, spectrum, signal->count > 0, minima, &counter);
    *out.summaries = find_sources(model, in, signal, &scanned, scratch, out);
}

const cpu_kernels CPU_KERNELS = {
    .name = CPU_KERNELS_NAME,
    .most_own_elements = LANES == 16 ? 20 : (LANES == 8 ? 8 : 3),
    .scratch_bytes = scratch_bytes,
    .row_power = row_power,
    .copy_row = copy_row,
    .end_copies = end_streaming,
    .covariance = covariance,
    .weigh = subspace_weigh,
    .solve = solve,
    .adopt = subspace_adopt,
    .count = subspace_count,
    .scan = scan,
    .find = find,
    .settle = bin_settle,
    .find_in_band = find_band_sources,
};

#endif
