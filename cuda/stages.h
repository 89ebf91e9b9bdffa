/* The GPU's stages. Each launcher queues its kernels on the batch's stream and returns at once. */
#ifndef CUDA_STAGES_H
#define CUDA_STAGES_H

#include "dsp/covariance/bins.h"
#include "dsp/wideband/request.h"

#include <cuda_runtime_api.h>

/* A batch with all its pointers in device memory, and the room for each stage's output. Where a
 * stage has nothing to do, its output is its input. */
typedef struct {
    array_model model;
    frame_batch batch;
    complex32 *ffts;        /* of a wideband frame's windows */
    bin_moments *moments;   /* for each element and bin */
    complex32 *partials;    /* a covariance for each segment */
    complex32 *sums;        /* one for each frame */
    complex32 *covariances; /* after averaging */
    complex32 *combined;    /* after smoothing and forward-backward averaging */
    complex32 *matrices;    /* those that are solved: the covariances, except in music_view() */
    char *whitened;
    void *subspaces;
    void *music_subspaces; /* those that are scanned */
    char *fit_workspaces;
    bool *needs_search;
    char *workspaces; /* for the solver, where shared memory is too small; otherwise NULL */
    float *spectra;
    grid_minimum *minima;
    batch_findings findings;
    bool watched; /* the findings are in host memory, and the host waits on the summaries */

    cudaStream_t stream;
} device_batch;

/* Frames that the library solves. */
typedef struct {
    int count;
    const int *frames;
    complex32 *matrices; /* these become the eigenvectors */
    float *values;
    int *failures;
} library_batch;

/* In place of a source count: the frame waits for the library, or the host for the frame. */
#define FRAME_UNSOLVED UINT32_MAX
#define FRAME_PENDING (UINT32_MAX - 1)

#ifdef __cplusplus
extern "C" {
#endif

/* For a few frames, a kernel that reads host memory is done sooner than the copy engine starts. */
void launch_fetch(const device_batch *work, const void *mapped, size_t bytes);
/* Whether our own kernel is at least twice as fast as cuBLAS for this many segments. */
bool covariance_beats_blas(int elements, int segments);
bool covariance_can_fetch(const device_batch *work);
/* With `mapped`, which may be NULL, it does launch_fetch()'s work on the way. */
void launch_covariance(const device_batch *work, const void *mapped);
/* From `partials` to `covariances` and `combined`. */
void launch_matrices(const device_batch *work);

/* Lets the solver use this much shared memory. */
cudaError_t subspace_prepare(size_t shared_bytes);
__host__ __device__ size_t subspace_workspace_bytes(const array_model *model);
/* Weighs every frame, and with `solve` goes on to its subspace and its rank. */
void launch_subspace(const device_batch *work, bool solve);
void launch_library_input(const device_batch *work, const library_batch *listed);
void launch_library_output(const device_batch *work, const library_batch *listed);

/* For a few frames of a small array, launch_fit() scans sooner than another launch could. */
bool fit_can_scan(const device_batch *work);
void launch_scan(const device_batch *work);

size_t fit_workspaces_bytes(const device_batch *work);
/* It ends with launch_search(), for the frames that need that. */
void launch_fit(const device_batch *work);
void launch_search(const device_batch *work);

/* From `ffts` to the bins' values. */
void launch_gather(const device_batch *work);
/* Settles the listed bins, or all where none is listed. A bin's summary says if it is unsolved. */
void launch_settle(const device_batch *work, const int *listed, int count);
size_t bin_workspaces_bytes(const device_batch *work);
void launch_bin_answers(const device_batch *work, const bin_request *request,
                        const bin_members *members, float *answers);

#ifdef __cplusplus
}
#endif

PORTABLE int blocks_for(size_t items, int per_block) {
    return (int)((items + per_block - 1) / per_block);
}

/* The batch as MUSIC's scan sees it, and the subspace stage before that. */
PORTABLE device_batch music_view(const device_batch *work) {
    device_batch view = *work;
    view.model = model_combined(&work->model);
    view.matrices = work->combined;
    view.subspaces = work->music_subspaces;
    view.whitened = NULL;
    return view;
}

PORTABLE subspace_input input_of_frame(const device_batch *work, size_t frame) {
    const array_model *model = &work->model;
    const staged_frame *staged = &work->batch.frames[frame];
    subspace_input in = {
        staged, batch_segment(&work->batch, model, staged->first_segment),
        work->batch.segment_length, work->matrices + frame * model->size * model->size,
        work->whitened != NULL ? (complex32 *)(work->whitened + frame * whitened_bytes(model))
                               : NULL};
    return in;
}

#endif
