/* The square tiles that cover a matrix's upper triangle, numbered row by row. */
#ifndef CUDA_TRIANGLE_CUH
#define CUDA_TRIANGLE_CUH

#include "cuda/stages.h"

PORTABLE int triangle_tiles(int size, int tile_size) {
    int side = blocks_for(size, tile_size);
    return side * (side + 1) / 2;
}

/* The tile's first column in x, and its first row in y. */
PORTABLE int2 triangle_corner(int size, int tile_size, int tile) {
    int side = blocks_for(size, tile_size);
    int top = 0;
    int left = tile;
    for (; left >= side; left -= side - top) {
        top++;
    }
    return {left * tile_size, top * tile_size};
}

#endif
