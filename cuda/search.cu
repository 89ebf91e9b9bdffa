/* Fits the frames that the quick kernel has marked. */
#define KEEP_CODE_SMALL
#include "cuda/fit.cuh"
#include "dsp/fit/fit.h"

/* Scans are shared among the teams, but every team repeats the scalar work. */
enum { MOST_TEAMS = 16, FEWEST_TEAMS = 4, CELL_ENTRIES_PER_TEAM = 8192 };
/* About as many as a large GPU runs at once. Each has a workspace, and takes its frames in turn. */
enum { MOST_BLOCKS = 2048 };

static size_t block_workspace_bytes(const device_batch *work) {
    fit_workspace unused;
    return carve_workspace(&work->model, work->batch.most_cells, NULL, &unused);
}

size_t fit_workspaces_bytes(const device_batch *work) {
    return block_workspace_bytes(work) * min_int(work->batch.frame_count, MOST_BLOCKS);
}

static __global__ void __launch_bounds__(MOST_TEAMS *LANES)
    search_kernel(const __grid_constant__ device_batch work, size_t workspace_bytes,
                  int near_floats) {
    extern __shared__ __align__(64) char shared[];
    const array_model *model = &work.model;
    for (size_t frame = blockIdx.x; frame < (size_t)work.batch.frame_count; frame += gridDim.x) {
        if (work.needs_search[frame]) {
            fit_input in = fit_input_of(&work, model, frame);
            fit_state state;
            const array_model at_carrier = model_at(model, in.frame.frame->aperture);
            fit_begin(&state, &at_carrier, &in, (fit_memory *)shared, near_floats);
            carve_workspace(model, work.batch.most_cells,
                            work.fit_workspaces + blockIdx.x * workspace_bytes, &state.room);
            publish_summary(&work, frame,
                            fit_frame(&state, findings_of_frame(work.findings, model, frame)));
        }
    }
}

void launch_search(const device_batch *work) {
    size_t entries = (size_t)work->batch.most_cells * work->model.size;
    int teams = fit_teams(
        work, (int)clamp((float)entries / CELL_ENTRIES_PER_TEAM, FEWEST_TEAMS, MOST_TEAMS));
    int near_floats = fit_near_floats(work, teams);
    size_t shared_bytes = sizeof(fit_memory) + sizeof(float) * near_floats;
    search_kernel<<<min_int(work->batch.frame_count, MOST_BLOCKS), teams * LANES, shared_bytes,
                    work->stream>>>(*work, block_workspace_bytes(work), near_floats);
}
