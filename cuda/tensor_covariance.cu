/* The covariance of large arrays on tensor cores, in split precision as in Ootomo and Yokota
 * (2022).
 *
 * A float is the sum of two TF32 numbers, which keep its range, so a product is three of theirs.
 * Tensor cores add by truncation, which would bias a long sum. They add eight snapshots here, and
 * the ordinary cores add the rest.
 *
 * A warp sums one 32 by 32 tile of the upper triangle. One mma takes 4 snapshots of 8 by 8
 * elements: its upper eight rows give the real parts, and its lower eight the imaginary ones. */
#include "cuda/tensor_covariance.h"
#include "cuda/triangle.cuh"
#include "dsp/vector.h"

enum { GROUP = 8, GROUPS = 4, TILE = GROUP * GROUPS, STEP_PAIRS = 4, BLOCK_WARPS = 4 };
/* A warp takes 40 microseconds for a full segment, so with fewer of them cuBLAS is done sooner. */
enum { FEWEST_WARPS = 192 };
static_assert(2 * STEP_PAIRS == SEGMENT_MULTIPLE, "a segment is a whole number of steps");

#if __CUDA_ARCH__ >= 800

struct split_pair {
    float4 high, low;
};

TEAM float nearest_tf32(float value) {
    return __uint_as_float((__float_as_uint(value) + 0x1000) & 0xFFFFE000);
}

TEAM split_pair split(float4 pair) {
    float4 high = {nearest_tf32(pair.x), nearest_tf32(pair.y), nearest_tf32(pair.z),
                   nearest_tf32(pair.w)};
    return {high, {pair.x - high.x, pair.y - high.y, pair.z - high.z, pair.w - high.w}};
}

TEAM void multiply_add(float4 &sum, float re, float im, float other_re, float other_im) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %5, %6}, "
        "{%7, %8}, {%0, %1, %2, %3};"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(__float_as_uint(re)), "r"(__float_as_uint(im)), "r"(__float_as_uint(-re)),
          "r"(__float_as_uint(other_re)), "r"(__float_as_uint(other_im)));
}

TEAM void add_pair(float4 &sum, float4 row, float4 column) {
    multiply_add(sum, row.x, row.y, column.x, column.y);
    multiply_add(sum, row.z, row.w, column.z, column.w);
}

/* Rows past the edge repeat the last one. */
TEAM void load_groups(const float4 *pairs, int row_pairs, int first, int elements,
                      float4 (&out)[GROUPS]) {
#pragma unroll
    for (int g = 0; g < GROUPS; g++) {
        out[g] = pairs[min(first + g * GROUP + team_lane() / STEP_PAIRS, elements - 1) * row_pairs];
    }
}

TEAM void store_entry(complex32 *matrix, int elements, int i, int k, float re, float im) {
    if (i <= k && k < elements) {
        matrix[k * elements + i] = complex_of(re, -im);
        matrix[i * elements + k] = complex_of(re, i == k ? 0 : im);
    }
}

template <bool ON_DIAGONAL>
TEAM void sum_tile(const device_batch &work, int segment, int top, int left) {
    int elements = work.model.elements;
    int row_pairs = work.batch.segment_length / 2;
    const float4 *pairs =
        (const float4 *)batch_segment(&work.batch, &work.model, segment) + team_lane() % STEP_PAIRS;
    float4 sums[GROUPS][GROUPS] = {};
    float4 next_rows[GROUPS];
    float4 next_columns[GROUPS];
    load_groups(pairs, row_pairs, top, elements, next_rows);
    load_groups(pairs, row_pairs, left, elements, next_columns);
#pragma unroll 1
    for (int t = 0; t < row_pairs; t += STEP_PAIRS) {
        split_pair rows[GROUPS];
        split_pair columns[GROUPS];
#pragma unroll
        for (int g = 0; g < GROUPS; g++) {
            rows[g] = split(next_rows[g]);
            columns[g] = ON_DIAGONAL ? rows[g] : split(next_columns[g]);
        }
        const float4 *next = pairs + min(t + STEP_PAIRS, row_pairs - STEP_PAIRS);
        load_groups(next, row_pairs, top, elements, next_rows);
        load_groups(next, row_pairs, left, elements, next_columns);
#pragma unroll
        for (int e = 0; e < GROUPS * GROUPS; e++) {
            int r = e / GROUPS;
            int c = e % GROUPS;
            if (!ON_DIAGONAL || r <= c) {
                float4 part = {};
                add_pair(part, rows[r].low, columns[c].high);
                add_pair(part, rows[r].high, columns[c].low);
                add_pair(part, rows[r].high, columns[c].high);
                float4 &sum = sums[r][c];
                sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
            }
        }
    }
    complex32 *matrix = work.partials + (size_t)segment * elements * elements;
#pragma unroll
    for (int e = 0; e < GROUPS * GROUPS; e++) {
        float4 sum = sums[e / GROUPS][e % GROUPS];
        int i = top + e / GROUPS * GROUP + team_lane() / STEP_PAIRS;
        int k = left + e % GROUPS * GROUP + team_lane() % STEP_PAIRS * 2;
        store_entry(matrix, elements, i, k, sum.x, sum.z);
        store_entry(matrix, elements, i, k + 1, sum.y, sum.w);
    }
}

#endif

static __global__ void __launch_bounds__(BLOCK_WARPS *LANES, 2)
    tensor_covariance_kernel(const __grid_constant__ device_batch work, int tiles) {
#if __CUDA_ARCH__ >= 800
    int job = blockIdx.x * BLOCK_WARPS + crew_team();
    if (job / tiles < work.batch.segment_count) {
        int2 corner = triangle_corner(work.model.elements, TILE, job % tiles);
        if (corner.x == corner.y) {
            sum_tile<true>(work, job / tiles, corner.y, corner.x);
        } else {
            sum_tile<false>(work, job / tiles, corner.y, corner.x);
        }
    }
#endif
}

/* Only on the data centre's GPUs, numbered 8.0 to 10.0, is TF32 several times as fast as float. */
bool tensor_cores_are_fast(int device) {
    int major = 0;
    int minor = 0;
    cudaFuncAttributes built = {};
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    cudaFuncGetAttributes(&built, tensor_covariance_kernel);
    return built.ptxVersion >= 80 && major <= 10 && minor == 0;
}

bool tensor_covariance_suits(const device_batch *work) {
    size_t warps = (size_t)triangle_tiles(work->model.elements, TILE) * work->batch.segment_count;
    return work->model.elements > TILE / 2 && warps >= FEWEST_WARPS;
}

void launch_tensor_covariance(const device_batch *work) {
    int tiles = triangle_tiles(work->model.elements, TILE);
    int blocks = blocks_for((size_t)tiles * work->batch.segment_count, BLOCK_WARPS);
    tensor_covariance_kernel<<<blocks, BLOCK_WARPS * LANES, 0, work->stream>>>(*work, tiles);
}
