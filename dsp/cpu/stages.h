/* Defines the table CPU_KERNELS for the instruction set in force. */
#ifndef DSP_CPU_STAGES_H
#define DSP_CPU_STAGES_H

#include "dsp/cpu/covariance.h"
#include "dsp/cpu/kernels.h"
#include "dsp/cpu/product.h"
#include "dsp/cpu/rows.h"
#include "dsp/cpu/transform.h"
#include "dsp/fit/fit.h"
#include "dsp/subspace/adopt.h"
#include "dsp/subspace/lanczos.h"
#include "dsp/wideband/bin.h"
#include "dsp/wideband/bin_width.h"

static size_t scratch_bytes(const array_model *model) {
    return sizeof(float) * lanczos_scratch_floats(model) + steering_lanes_bytes(model);
}

static size_t fit_bytes(const array_model *model, int most_cells) {
    fit_workspace unused;
    return sizeof(fit_memory) + carve_workspace(model, most_cells, NULL, &unused) +
           (model_is_bin(model) ? carve_bin_workspace(model, NULL, &unused) : 0);
}

static void solve(subspace *out, const array_model *model, const subspace_input *in,
                  float *scratch) {
    lanczos solver = lanczos_in(model, scratch);
    while (lanczos_step(&solver, out, model)) {
        hermitian_product(subspace_matrix(out, in), model->size, model->pitch, solver.operand,
                          solver.product);
    }
}

static void scan(const array_model *model, const staged_frame *frame, const subspace *signal,
                 float *spectrum, float *scratch) {
    manifold array = manifold_of(model, signal, frame->aperture);
    scan_nulls(&array, &frame->grid, subspace_vector(signal, model, 0), signal->count, spectrum,
               scratch);
}

static void fit(const array_model *model, const fit_input *in, int most_cells, void *memory,
                batch_findings out) {
    fit_state state;
    array_model at_carrier = model_at(model, in->frame.frame->aperture);
    fit_begin(&state, &at_carrier, in, memory, 0);
    carve_workspace(model, most_cells, (fit_memory *)memory + 1, &state.room);
    *out.summaries = fit_frame(&state, out);
}

static void answer_for_bin(const array_model *model, const fit_input *in,
                           const bin_request *request, bin_members members, void *memory,
                           float *answer) {
    fit_state state;
    fit_begin(&state, model, in, memory, 0);
    carve_bin_workspace(model, (fit_memory *)memory + 1, &state.room);
    bin_answer(&state, request, members, answer);
}

const cpu_kernels CPU_KERNELS = {
    .name = CPU_KERNELS_NAME,
    .most_own_elements = LANES == 16 ? 256 : (LANES == 8 ? 8 : 3),
    .scratch_bytes = scratch_bytes,
    .fit_bytes = fit_bytes,
    .row_power = row_power,
    .copy_row = copy_row,
    .end_copies = end_streaming,
    .prepare_transform = prepare_transform,
    .transform = transform,
    .covariance = covariance,
    .weigh = subspace_weigh,
    .solve = solve,
    .adopt = subspace_adopt,
    .finish = subspace_finish,
    .scan = scan,
    .fit = fit,
    .settle = bin_settle,
    .answer_for_bin = answer_for_bin,
};

#endif
