/* From each segment's covariance to the matrix that is solved. */
#include "cuda/stages.h"
#include "dsp/covariance/matrix.h"

enum { MATRIX_THREADS = 128, RUN_ENTRIES = 4 };

static __device__ size_t thread_index(void) {
    return (size_t)blockIdx.x * MATRIX_THREADS + threadIdx.x;
}

static __global__ void sum_kernel(const __grid_constant__ device_batch work, int entries) {
    size_t frame = thread_index() / entries;
    if (frame >= (size_t)work.batch.frame_count) {
        return;
    }
    const staged_frame *staged = &work.batch.frames[frame];
    const complex32 *part =
        work.partials + (size_t)staged->first_segment * entries + thread_index() % entries;
    double re = 0;
    double im = 0;
#pragma unroll 16
    for (int segment = 0; segment < staged->segments; segment++) {
        complex32 entry = part[(size_t)segment * entries];
        re += entry.re;
        im += entry.im;
    }
    work.sums[thread_index()] = complex_of((float)re, (float)im);
}

/* A thread takes its entry through the frames in their order. A band's matrices count as one. */
static __global__ void average_kernel(const __grid_constant__ device_batch work, size_t entries) {
    if (thread_index() >= entries) {
        return;
    }
    double *kept = work.batch.running + 2 * thread_index();
    double running[2] = {kept[0], kept[1]};
    const staged_frame *__restrict__ frames = work.batch.frames;
    const complex32 *__restrict__ sums = work.sums + thread_index();
    complex32 *__restrict__ averaged = work.covariances + thread_index();
#pragma unroll 8
    for (size_t frame = 0; frame < (size_t)batch_answers(&work.batch); frame++) {
        averaged[frame * entries] = matrix_average(frames + frame, sums[frame * entries], running);
    }
    kept[0] = running[0];
    kept[1] = running[1];
}

/* A thread takes a short run of a diagonal, and its neighbours take the diagonals beside it. */
static __global__ void smooth_kernel(const __grid_constant__ device_batch work, int runs) {
    int size = work.model.subarray_size;
    size_t frame = thread_index() / (runs * size);
    int first = thread_index() / size % runs * RUN_ENTRIES;
    if (frame < (size_t)work.batch.frame_count) {
        matrix_smooth_run(&work.model, input_of_frame(&work, frame).matrix, first,
                          first + thread_index() % size, RUN_ENTRIES,
                          work.combined + frame * size * size);
    }
}

static __global__ void backward_kernel(const __grid_constant__ device_batch work) {
    int size = work.model.subarray_size;
    size_t frame = thread_index() / (size * size);
    if (frame < (size_t)work.batch.frame_count) {
        matrix_average_backward(&work.model, work.combined + frame * size * size,
                                thread_index() / size % size, thread_index() % size);
    }
}

void launch_matrices(const device_batch *work) {
    size_t frames = work->batch.frame_count;
    int entries = work->model.elements * work->model.elements;
    if (work->sums != work->partials) {
        sum_kernel<<<blocks_for(frames * entries, MATRIX_THREADS), MATRIX_THREADS, 0,
                     work->stream>>>(*work, entries);
    }
    if (work->covariances != work->sums) {
        size_t all_bins = (size_t)entries * batch_bins(&work->batch);
        average_kernel<<<blocks_for(all_bins, MATRIX_THREADS), MATRIX_THREADS, 0, work->stream>>>(
            *work, all_bins);
    }
    size_t rows = frames * work->model.subarray_size;
    if (work->combined != work->covariances) {
        int runs = blocks_for(work->model.subarray_size, RUN_ENTRIES);
        smooth_kernel<<<blocks_for(rows * runs, MATRIX_THREADS), MATRIX_THREADS, 0, work->stream>>>(
            *work, runs);
    }
    if (work->model.forward_backward) {
        backward_kernel<<<blocks_for(rows * work->model.subarray_size, MATRIX_THREADS),
                          MATRIX_THREADS, 0, work->stream>>>(*work);
    }
}
