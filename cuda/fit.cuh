/* What the two kernels of the fit share. A block is the crew that fits a frame. */
#ifndef CUDA_FIT_CUH
#define CUDA_FIT_CUH

#include "cuda/stages.h"
#include "dsp/fit/quick.h"

enum { TEAMS_TO_FILL_DEVICE = 512, MOST_FIT_SHARED_BYTES = 47 << 10 };
enum { MOST_NEAR_FLOATS = (MOST_FIT_SHARED_BYTES - sizeof(fit_memory)) / sizeof(float) };
/* A full batch has shared memory for this many sources, since more would keep blocks waiting. */
enum { USUAL_SOURCES = 4 };

static inline int fit_teams(const device_batch *work, int most) {
    return min_int(most, max_int(TEAMS_TO_FILL_DEVICE / work->batch.frame_count, 1));
}

static inline int fit_near_floats(const device_batch *work, int teams) {
    int usual = work->model.fixed_count > 0 ? work->model.fixed_count : USUAL_SOURCES;
    return teams > 1 ? MOST_NEAR_FLOATS
                     : min_int(projection_floats(&work->model, usual, usual), MOST_NEAR_FLOATS);
}

TEAM fit_input fit_input_of(const device_batch *work, const array_model *model, size_t frame) {
    size_t cells = work->batch.most_cells;
    fit_input in = {input_of_frame(work, frame), subspace_at(work->subspaces, model, frame),
                    subspace_at(work->music_subspaces, model, frame), work->spectra + frame * cells,
                    work->minima + frame * most_minima(cells)};
    return in;
}

/* The host may be watching the summary, so the sources must be there before it. */
TEAM void publish_summary(const device_batch *work, size_t frame, frame_summary summary) {
    if (work->watched) {
        __threadfence_system();
    }
    crew_sync();
    if (crew_leads()) {
        work->findings.summaries[frame] = summary;
    }
}

#endif
