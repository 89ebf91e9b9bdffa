/* A whole block lists a grid's minima, on coalesced loads. */
#ifndef CUDA_MINIMA_CUH
#define CUDA_MINIMA_CUH

#include "dsp/music/cells.h"

TEAM scanned_grid list_with_block(const search_grid *grid, const float *spectrum,
                                  grid_minimum *minima, bool any) {
    __shared__ int count;
    if (threadIdx.x == 0) {
        count = 0;
    }
    crew_sync();
    if (any) {
        search_grid in_registers = *grid;
        list_grid_minima(&in_registers, spectrum, threadIdx.x, blockDim.x, minima, &count);
    }
    crew_sync();
    scanned_grid scanned = {grid, spectrum, minima, count};
    return scanned;
}

#endif
