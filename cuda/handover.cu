/* Hands weighted matrices to cuSOLVER, and takes its eigenpairs back. */
#include "cuda/stages.h"
#include "dsp/subspace/adopt.h"
#include "dsp/subspace/rank.h"

enum { HANDOVER_THREADS = 128 };

static __global__ void library_input_kernel(const __grid_constant__ device_batch work,
                                            library_batch listed) {
    int size = work.model.size;
    size_t index = (size_t)blockIdx.x * HANDOVER_THREADS + threadIdx.x;
    size_t place = index / (size * size);
    int entry = index % (size * size);
    if (place < (size_t)listed.count) {
        const subspace *signal = subspace_at(work.subspaces, &work.model, listed.frames[place]);
        subspace_input in = input_of_frame(&work, listed.frames[place]);
        listed.matrices[index] =
            subspace_entry(signal, subspace_matrix(signal, &in), size, entry / size, entry % size);
    }
}

static __global__ void library_output_kernel(const __grid_constant__ device_batch work,
                                             library_batch listed) {
    extern __shared__ float scratch[];
    const array_model *model = &work.model;
    size_t place = blockIdx.x;
    subspace *signal = subspace_at(work.subspaces, model, listed.frames[place]);
    subspace_input in = input_of_frame(&work, listed.frames[place]);
    /* A frame is listed if either of its subspaces is unsolved. */
    if (signal->solved) {
        return;
    }
    subspace_adopt(signal, model, listed.failures[place] == 0, listed.values + place * model->size,
                   listed.matrices + place * model->size * model->size);
    subspace_finish(signal, model, &in, scratch);
}

void launch_library_input(const device_batch *work, const library_batch *listed) {
    size_t entries = (size_t)listed->count * work->model.size * work->model.size;
    library_input_kernel<<<blocks_for(entries, HANDOVER_THREADS), HANDOVER_THREADS, 0,
                           work->stream>>>(*work, *listed);
}

void launch_library_output(const device_batch *work, const library_batch *listed) {
    size_t shared_bytes = sizeof(float) * finish_scratch_floats(&work->model);
    library_output_kernel<<<listed->count, LANES, shared_bytes, work->stream>>>(*work, *listed);
}
