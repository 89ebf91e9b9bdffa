/* Settles the frames that need no search, and marks the others. All of it is inlined, so that its
 * state stays in registers and shared memory. */
#include "cuda/fit.cuh"
#include "cuda/pitch.cuh"

/* Every warp repeats the scalar work, so more than one to a scheduler pays only on long vectors. */
enum { MOST_TEAMS = 8, TEAMS_FOR_SHORT_VECTORS = 4, MOST_CELLS_TO_SCAN = 512 };

template <int PITCH>
static __global__ void __launch_bounds__(MOST_TEAMS *LANES, 2)
    fit_kernel(const __grid_constant__ device_batch work, int near_floats, bool scans) {
    extern __shared__ __align__(64) char shared[];
    const array_model planned = model_with_pitch<PITCH>(&work.model);
    const array_model model = model_at(&planned, work.batch.frames[blockIdx.x].aperture);
    fit_input in = fit_input_of(&work, &model, blockIdx.x);
    fit_state state;
    fit_begin(&state, &model, &in, (fit_memory *)shared, near_floats);
    bool is_solved = in.signal->solved && in.music->solved;
    if (PITCH == LANES && scans && is_solved && in.music->count > 0) {
        scan_nulls(&state.array, &state.frame->grid, state.target.vectors, in.music->count,
                   (float *)in.spectrum, NULL);
    }
    bool may_be_quick =
        is_solved && (state.target.knows_noise || state.target.rank == 0) &&
        projection_floats(&model, in.music->count, state.target.rank) <= near_floats;
    bool is_settled = may_be_quick && fit_quickly(&state);
    if (crew_leads()) {
        work.needs_search[blockIdx.x] = is_solved && !is_settled;
    }
    frame_summary summary = {0, FRAME_UNSOLVED};
    if (is_settled) {
        summary = fit_report(&state, findings_of_frame(work.findings, &model, blockIdx.x));
    }
    if (is_settled || !is_solved) {
        publish_summary(&work, blockIdx.x, summary);
    }
}

bool fit_can_scan(const device_batch *work) {
    return work->watched && !model_combines(&work->model) && work->model.size <= 8 &&
           work->batch.most_cells <= MOST_CELLS_TO_SCAN;
}

void launch_fit(const device_batch *work) {
    const array_model *model = &work->model;
    int teams = fit_teams(work, model->pitch > 2 * LANES ? MOST_TEAMS : TEAMS_FOR_SHORT_VECTORS);
    int near_floats = fit_near_floats(work, teams);
    size_t shared_bytes = sizeof(fit_memory) + sizeof(float) * near_floats;
    FOR_PITCH(fit_kernel,
              model)<<<work->batch.frame_count, teams * LANES, shared_bytes, work->stream>>>(
        *work, near_floats, fit_can_scan(work));
    launch_search(work);
}
