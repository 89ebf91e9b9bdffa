/* The covariance where cuBLAS's tiles would be mostly empty. A warp sums one
 * 4 by 4 tile of the upper triangle, with the snapshots spread over its lanes. */
#include "cuda/stages.h"
#include "cuda/triangle.cuh"
#include "dsp/vector.h"

enum {
    TILE = 4,
    TILE_FLOATS = 2 * TILE * TILE,
    USUAL_WARPS = 4,
    WARPS_IN_ONE_WAVE = 1024,
    MOST_WARPS = 16,
    FETCHES_AT_ONCE = 5
};
static_assert(TILE_FLOATS == LANES, "each lane ends up with one float of the tile");

/* Each step halves what a lane holds, so lane i is left with the warp's sum of sums[i]. */
template <int HALF> TEAM float sum_one_for_each_lane(float (&sums)[TILE_FLOATS]) {
    bool upper = team_lane() & HALF;
#pragma unroll
    for (int i = 0; i < HALF; i++) {
        float kept = upper ? sums[i + HALF] : sums[i];
        float given = upper ? sums[i] : sums[i + HALF];
        sums[i] = kept + __shfl_xor_sync(WHOLE_WARP, given, HALF);
    }
    if constexpr (HALF > 1) {
        sum_one_for_each_lane<HALF / 2>(sums);
    }
    return sums[0];
}

/* Two snapshots of each of four rows. Rows past the edge repeat the last one. */
TEAM void load_rows(const float4 *pairs, int row_pairs, int first, int elements,
                    float4 (&rows)[TILE]) {
#pragma unroll
    for (int r = 0; r < TILE; r++) {
        rows[r] = pairs[min(first + r, elements - 1) * row_pairs];
    }
}

TEAM void sum_tile(const device_batch &work, int segment, int tile) {
    int2 corner = triangle_corner(work.model.elements, TILE, tile);
    int elements = work.model.elements;
    int row_pairs = work.batch.segment_length / 2;
    const float4 *pairs = (const float4 *)batch_segment(&work.batch, &work.model, segment);

    float sums[TILE_FLOATS] = {};
#pragma unroll 2
    for (int t = team_lane(); t < row_pairs; t += LANES) {
        float4 rows[TILE];
        float4 columns[TILE];
        load_rows(pairs + t, row_pairs, corner.y, elements, rows);
        load_rows(pairs + t, row_pairs, corner.x, elements, columns);
#pragma unroll
        for (int e = 0; e < TILE * TILE; e++) {
            float4 a = rows[e / TILE];
            float4 b = columns[e % TILE];
            sums[2 * e] = sums[2 * e] + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
            sums[2 * e + 1] = sums[2 * e + 1] + a.y * b.x - a.x * b.y + a.w * b.z - a.z * b.w;
        }
    }
    float sum = sum_one_for_each_lane<LANES / 2>(sums);

    int part = team_lane() % 2;
    int i = corner.y + team_lane() / 2 / TILE;
    int k = corner.x + team_lane() / 2 % TILE;
    float *matrix = (float *)(work.partials + (size_t)segment * elements * elements);
    if (i <= k && k < elements) {
        matrix[2 * (k * elements + i) + part] = part ? -sum : sum;
        matrix[2 * (i * elements + k) + part] = sum;
    }
}

static __global__ void __launch_bounds__(MOST_WARPS *LANES)
    covariance_kernel(const __grid_constant__ device_batch work, int tiles) {
    int job = blockIdx.x * crew_teams() + crew_team();
    if (job / tiles < work.batch.segment_count) {
        sum_tile(work, job / tiles, job % tiles);
    }
}

/* A block fetches a segment and sums all its tiles, which saves a lone frame one launch. */
static __global__ void __launch_bounds__(MOST_WARPS *LANES)
    fetching_covariance_kernel(const __grid_constant__ device_batch work, const uint4 *mapped,
                               int tiles) {
    uint4 *batch = (uint4 *)work.batch.frames;
    int first = (int)((uint4 *)batch_segment(&work.batch, &work.model, blockIdx.x) - batch);
    int end = (int)((uint4 *)batch_segment(&work.batch, &work.model, blockIdx.x + 1) - batch);
    for (int i = (blockIdx.x == 0 ? 0 : first) + threadIdx.x; i < end;
         i += FETCHES_AT_ONCE * blockDim.x) {
        uint4 fetched[FETCHES_AT_ONCE];
#pragma unroll
        for (int f = 0; f < FETCHES_AT_ONCE; f++) {
            fetched[f] = i + f * blockDim.x < end ? mapped[i + f * blockDim.x] : uint4{};
        }
#pragma unroll
        for (int f = 0; f < FETCHES_AT_ONCE && i + f * blockDim.x < end; f++) {
            batch[i + f * blockDim.x] = fetched[f];
        }
    }
    crew_sync();
    if (crew_team() < tiles) {
        sum_tile(work, blockIdx.x, crew_team());
    }
}

/* cuBLAS takes half the time for an entry, but computes both triangles in tiles of 32 by 64, and
 * needs 10 microseconds for even the smallest batch. */
bool covariance_beats_blas(int elements, int segments) {
    int blas_entries = round_up(elements, 32) * round_up(elements, elements > 32 ? 64 : 32);
    int tiles = triangle_tiles(elements, TILE);
    return 3 * blas_entries > 13 * tiles * TILE * TILE ||
           (size_t)tiles * segments <= WARPS_IN_ONE_WAVE;
}

bool covariance_can_fetch(const device_batch *work) {
    size_t segment_bytes = sizeof(complex32) * work->model.elements * work->batch.segment_length;
    return triangle_tiles(work->model.elements, TILE) <= MOST_WARPS &&
           segment_bytes <= sizeof(uint4) * FETCHES_AT_ONCE * MOST_WARPS * LANES;
}

void launch_covariance(const device_batch *work, const void *mapped) {
    int tiles = triangle_tiles(work->model.elements, TILE);
    int segments = work->batch.segment_count;
    if (mapped != NULL) {
        fetching_covariance_kernel<<<segments, MOST_WARPS * LANES, 0, work->stream>>>(
            *work, (const uint4 *)mapped, tiles);
    } else {
        /* Where one block can take a segment's tiles, they share its samples in the cache. */
        int warps = tiles >= 3 && tiles <= MOST_WARPS ? tiles : USUAL_WARPS;
        int blocks = blocks_for((size_t)tiles * segments, warps);
        covariance_kernel<<<blocks, warps * LANES, 0, work->stream>>>(*work, tiles);
    }
}
