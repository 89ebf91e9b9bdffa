/* The bins' answers to the search over their band. A block is the crew that answers for a bin. */
#define KEEP_CODE_SMALL
#include "cuda/fit.cuh"
#include "dsp/wideband/bin.h"

enum { SCANNING_TEAMS = 8, MOST_BLOCKS = 1024, NEAR_FLOATS = MOST_NEAR_FLOATS / 2 };

static size_t block_workspace_bytes(const device_batch *work) {
    fit_workspace unused;
    return carve_bin_workspace(&work->model, NULL, &unused);
}

size_t bin_workspaces_bytes(const device_batch *work) {
    return block_workspace_bytes(work) * min_int(work->batch.band.bins, MOST_BLOCKS);
}

static __global__ void __launch_bounds__(SCANNING_TEAMS *LANES)
    answer_kernel(const __grid_constant__ device_batch work,
                  const __grid_constant__ bin_request request, const bin_members *members,
                  float *answers, size_t workspace_bytes) {
    extern __shared__ __align__(64) char shared[];
    const array_model *model = &work.model;
    for (size_t i = blockIdx.x; i < (size_t)request.bins; i += gridDim.x) {
        fit_input in = fit_input_of(&work, model, request.first_bin + i);
        fit_state state;
        fit_begin(&state, model, &in, (fit_memory *)shared, NEAR_FLOATS);
        carve_bin_workspace(model, work.fit_workspaces + blockIdx.x * workspace_bytes, &state.room);
        bin_answer(&state, &request, members[i], answers + i * request.stride);
        crew_sync();
    }
}

void launch_bin_answers(const device_batch *work, const bin_request *request,
                        const bin_members *members, float *answers) {
    int teams = request->scans ? SCANNING_TEAMS : 1;
    size_t shared_bytes = sizeof(fit_memory) + sizeof(float) * NEAR_FLOATS;
    answer_kernel<<<min_int(request->bins, MOST_BLOCKS), teams * LANES, shared_bytes,
                    work->stream>>>(*work, *request, members, answers, block_workspace_bytes(work));
}
