/* Each array's latest pose, which serves its frames that state none. */
#ifndef DAEMON_POSES_H
#define DAEMON_POSES_H

#include "config/config.h"
#include "engine/engine.h"

/* Each angle has its own age, since a compass and an inclinometer may send apart. */
typedef struct {
    bool stated;
    double value_deg;
    int64_t time_ns, arrival_ns;
} dated_angle;

typedef struct {
    uint32_t array_id;
    double config_heading_deg;
    dated_angle heading, pitch, roll;
} array_pose;

/* Starts as zeros. For one thread at a time. */
typedef struct {
    const engine *solver;
    size_t count;                  /* 0 until the first pose */
    array_pose list[MAX_ARRAYS];   /* in the order of the engine's arrays */
    array_pose before[MAX_ARRAYS]; /* room for a reload */
} pose_book;

/* Keeps the poses of the arrays that the new engine has too. */
void poses_attach(pose_book *self, const engine *solver);
/* Takes what was read, in order. Returns true for a good pose, which is then done with. Gives a
 * frame the angles that it lacks. */
bool poses_absorb(pose_book *self, doa_answer *read);

#endif
