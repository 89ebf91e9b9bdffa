/* The stages are written once, for a team of lanes that works on one frame. On the GPU
 * the team is a warp. On the CPU it is one thread's SIMD register, LANES floats wide.
 *
 * Plain variables hold the same value in every lane. Memory that the team shares is written either
 * lane by lane or by the leader alone, and team_sync() stands between a write and others' reads.
 *
 * A crew is all the teams that share a frame: a block on the GPU. The same rules hold for it, with
 * crew_sync(). A CREW function is called by the whole crew. A large kernel keeps one copy of it. */
#ifndef DSP_TEAM_H
#define DSP_TEAM_H

#include "dsp/portable.h"

#ifdef __CUDACC__
#include "cuda/warp.cuh"
#else
#include "dsp/cpu/simd.h"
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): each declares its index
/* Steps `lanes` values at a time. No lane drops out: they run on into the rows' padding of 0. */
#define FOR_LANES(i, count)                                                                        \
    for (int i = team_lane(), i##_done = 0; i##_done < (count); i##_done += LANES, (i) += LANES)
#define FOR_ELEMENTS(i, model) FOR_LANES (i, lanes_span((model)->size, (model)->pitch))
/* Shares out steps that each handle one plain value. */
#define FOR_EACH(i, count) ROLLED for (int i = team_lane(); (i) < (count); (i) += TEAM_THREADS)
/* A short loop that the whole team takes. */
#define FOR_ROLLED(i, count) ROLLED for (int i = 0; (i) < (count); (i)++)
/* Shares out steps among the teams of a crew. On the CPU a crew is one team. */
#define FOR_TEAMS(i, count) ROLLED for (int i = crew_team(); (i) < (count); (i) += crew_teams())
/* Shares out plain steps among all the threads of a crew. */
#define FOR_CREW(i, count) ROLLED for (int i = crew_thread(); (i) < (count); (i) += crew_threads())
/* Shares out steps of `lanes` values among the teams of a crew. */
#define FOR_CREW_LANES(i, count)                                                                   \
    ROLLED for (int i = crew_team() * LANES + team_lane(); (i)-team_lane() < (count);              \
                (i) += crew_teams() * LANES)

// NOLINTEND(bugprone-macro-parentheses)

TEAM int crew_thread(void) {
    return crew_team() * TEAM_THREADS + team_lane();
}

TEAM int crew_threads(void) {
    return crew_teams() * TEAM_THREADS;
}

TEAM bool crew_leads(void) {
    return crew_thread() == 0;
}

/* `chosen` where `flag` is 1, and `other` where it is 0. Both are finite. */
TEAM lanes lanes_choose(lanes flag, lanes chosen, lanes other) {
    return flag * chosen + (1.0F - flag) * other;
}

TEAM lanes lanes_at_least(lanes value, float limit) {
    return lanes_choose(lanes_negative(value - limit), lanes_of(limit), value);
}

TEAM bool team_leads(void) {
    return team_lane() == 0;
}

#endif
