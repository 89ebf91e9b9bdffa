/* A block is the crew that fits a frame. */
#include "cuda/stages.h"
#include "dsp/fit/fit.h"

enum { MOST_TEAMS = 16, TEAMS_TO_FILL_DEVICE = 512, MOST_SHARED_BYTES = 47 << 10 };
/* About as many as a large GPU runs at once. Each has a workspace, and takes its frames in turn. */
enum { MOST_BLOCKS = 2048 };
/* A full batch has shared memory for this many sources, since more would keep blocks waiting. */
enum { USUAL_SOURCES = 4 };

__host__ __device__ static size_t block_workspace_bytes(const device_batch *work) {
    fit_workspace unused;
    return carve_workspace(&work->model, work->batch.most_cells, NULL, &unused);
}

size_t fit_workspaces_bytes(const device_batch *work) {
    return block_workspace_bytes(work) * min_int(work->batch.frame_count, MOST_BLOCKS);
}

TEAM frame_summary scan_and_fit(fit_state *state, bool scans, batch_findings out) {
    const subspace *music = state->in.music;
    if (!state->in.signal->solved || !music->solved) {
        return frame_summary{0, FRAME_UNSOLVED};
    }
    if (scans && music->count > 0) {
        scan_nulls(&state->array, &state->frame.grid, subspace_vector(music, &state->model, 0),
                   music->count, (float *)state->in.spectrum, NULL);
    }
    return fit_frame(state, out);
}

static __global__ void __launch_bounds__(MOST_TEAMS *LANES)
    fit_kernel(const __grid_constant__ device_batch work, size_t workspace_bytes, size_t near_bytes,
               bool scans) {
    extern __shared__ __align__(64) char shared[];
    fit_state *state = (fit_state *)shared;
    const array_model *model = &work.model;
    size_t cells = work.batch.most_cells;
    for (size_t frame = blockIdx.x; frame < (size_t)work.batch.frame_count; frame += gridDim.x) {
        fit_input in = {input_of_frame(&work, frame), subspace_at(work.subspaces, model, frame),
                        subspace_at(work.music_subspaces, model, frame),
                        work.spectra + frame * cells, work.minima + frame * most_minima(cells)};
        fit_begin(state, model, &in, work.fit_workspaces + blockIdx.x * workspace_bytes, cells,
                  near_bytes);
        batch_findings out = findings_of_frame(work.findings, model, frame);
        frame_summary summary = scan_and_fit(state, scans, out);
        if (crew_leads()) {
            /* The host may be watching the summary, so the sources must be there before it. */
            if (work.watched) {
                __threadfence_system();
            }
            *out.summaries = summary;
        }
        crew_sync();
    }
}

bool fit_can_scan(const device_batch *work) {
    return work->watched && !model_combines(&work->model) && work->model.size <= 8 &&
           work->batch.most_cells <= MOST_TEAMS * LANES;
}

void launch_fit(const device_batch *work) {
    const array_model *model = &work->model;
    int frames = work->batch.frame_count;
    int useful = max_int(blocks_for(work->batch.most_cells, LANES), model->capacity);
    int teams = min_int(min_int(useful, MOST_TEAMS), max_int(TEAMS_TO_FILL_DEVICE / frames, 1));
    int usual = model->fixed_count > 0 ? model->fixed_count : USUAL_SOURCES;
    size_t near_bytes = projection_bytes(model, usual, usual);
    if (teams > 1 || sizeof(fit_state) + near_bytes > MOST_SHARED_BYTES) {
        near_bytes = MOST_SHARED_BYTES - sizeof(fit_state);
    }
    fit_kernel<<<min_int(frames, MOST_BLOCKS), teams * LANES, sizeof(fit_state) + near_bytes,
                 work->stream>>>(*work, block_workspace_bytes(work), near_bytes,
                                 fit_can_scan(work));
}
