/* The GPU's team: a warp, with one float to a lane. See dsp/team.h. */
#ifndef CUDA_WARP_CUH
#define CUDA_WARP_CUH

#define LANES 32
#define TEAM_THREADS LANES
#define TEAM static __device__ __forceinline__
#ifdef KEEP_CODE_SMALL
#define CREW static __device__ __noinline__
#else
#define CREW TEAM
#endif
#define WHOLE_WARP 0xFFFFFFFFU

typedef float lanes;

TEAM int team_lane(void) {
    return threadIdx.x % LANES;
}

TEAM void team_sync(void) {
    __syncwarp();
}

TEAM int crew_team(void) {
    return threadIdx.x / LANES;
}

TEAM int crew_teams(void) {
    return blockDim.x / LANES;
}

TEAM void crew_sync(void) {
    __syncthreads();
}

TEAM int lanes_span(int, int pitch) {
    return pitch;
}

/* A butterfly leaves the same bits in every lane, so the lanes branch alike on the result. */
TEAM lanes lanes_sum_every(lanes value, int width) {
    for (int distance = LANES / 2; distance >= width; distance /= 2) {
        value += __shfl_xor_sync(WHOLE_WARP, value, distance);
    }
    return value;
}

TEAM float team_sum(float value) {
    return lanes_sum_every(value, 1);
}

TEAM float team_max(float value) {
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        value = fmaxf(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    }
    return value;
}

TEAM void team_lowest(float *value, int *index) {
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        float other_value = __shfl_xor_sync(WHOLE_WARP, *value, distance);
        int other_index = __shfl_xor_sync(WHOLE_WARP, *index, distance);
        if (other_value < *value || (other_value == *value && other_index < *index)) {
            *value = other_value;
            *index = other_index;
        }
    }
}

TEAM int team_claim(int *counter) {
    return atomicAdd(counter, 1);
}

TEAM int count_bits(uint32_t bits) {
    return __popc(bits);
}

TEAM float reciprocal_root(float value) {
    return rsqrtf(value);
}

TEAM lanes lanes_of(float value) {
    return value;
}

TEAM lanes lanes_counting_from(int first) {
    return (float)first;
}

TEAM lanes lanes_negative(lanes value) {
    return __int_as_float(__float_as_int(value) >> 31 & __float_as_int(1));
}

TEAM lanes lanes_reciprocal(lanes value) {
    return __fdividef(1, value);
}

TEAM lanes lanes_reciprocal_root(lanes value) {
    return rsqrtf(value);
}

TEAM float lanes_first(lanes value) {
    return value;
}

TEAM lanes lanes_load(const float *from) {
    return *from;
}

TEAM void lanes_store(float *to, lanes value) {
    *to = value;
}

TEAM float lanes_sum(lanes value) {
    return team_sum(value);
}

TEAM float thread_sum(lanes value) {
    return value;
}

TEAM lanes lanes_log(lanes value) {
    return __logf(value);
}

TEAM lanes lanes_exp(lanes value) {
    return __expf(value);
}

TEAM void lanes_sincos_turns(lanes turns, lanes *sine, lanes *cosine) {
    sincospif(2 * turns, sine, cosine);
}

#endif
