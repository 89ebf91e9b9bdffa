#include "daemon/lanes.h"

#include "daemon/backlog.h"

#include <stdlib.h>
#include <sys/queue.h>

/* More than there can be parcels. Only bundles that mix arrays use them up, and the rest then waits
 * unsorted. */
enum { MAX_RUNS = 1 << 16 };

/* Frames of one array that follow each other in a parcel. It is one of the parcel's holders. */
typedef struct frame_run {
    STAILQ_ENTRY(frame_run) link;
    parcel *source;
    frame_reader reader; /* stands before the next of them */
    size_t frames, bytes;
    bool has_header, has_poses;
    uint32_t array_id;
} frame_run;

typedef STAILQ_HEAD(, frame_run) run_list;

typedef struct lane_queue {
    TAILQ_ENTRY(lane_queue) link; /* while it has runs */
    run_list runs;
    size_t bytes;
} lane_queue;

struct lanes {
    backlog unsorted;
    const engine *solver;
    bool several;
    TAILQ_HEAD(, lane_queue) waiting;
    lane_queue list[MAX_LANES];

    frame_run *growing; /* has the last frame that was sorted; NULL once that is gone */
    lane_queue *growing_lane;
    run_list spare;
    size_t ever_used;
    pose_book poses;
    frame_run runs[MAX_RUNS];
};

lanes *lanes_create(parcel_pool *pool) {
    lanes *self = calloc(1, sizeof *self);
    if (!self) {
        return NULL;
    }
    self->unsorted.pool = pool;
    self->unsorted.poses = &self->poses;
    TAILQ_INIT(&self->waiting);
    STAILQ_INIT(&self->spare);
    for (size_t i = 0; i < MAX_LANES; i++) {
        STAILQ_INIT(&self->list[i].runs);
    }
    return self;
}

void lanes_destroy(lanes *self) {
    free(self);
}

static lane_queue *append_run(lanes *self, frame_run *run) {
    size_t index = self->several ? engine_lane_of(self->solver, run->has_header, run->array_id) : 0;
    lane_queue *lane = &self->list[index];
    if (STAILQ_EMPTY(&lane->runs)) {
        TAILQ_INSERT_TAIL(&self->waiting, lane, link);
    }
    STAILQ_INSERT_TAIL(&lane->runs, run, link);
    lane->bytes += run->bytes;
    return lane;
}

/* Returns how many frames were left in it. Its poses still count, since overload must not make
 * the heading stale. */
static size_t close_run(lanes *self, lane_queue *lane) {
    frame_run *run = STAILQ_FIRST(&lane->runs);
    size_t frames = run->frames;
    for (doa_answer unwanted; run->has_poses && run->frames > 0; run->frames--) {
        parcel_read(run->source, &run->reader, &unwanted);
        frames -= poses_absorb(&self->poses, &unwanted);
    }
    STAILQ_REMOVE_HEAD(&lane->runs, link);
    lane->bytes -= run->bytes;
    if (STAILQ_EMPTY(&lane->runs)) {
        TAILQ_REMOVE(&self->waiting, lane, link);
    }
    parcel_release(self->unsorted.pool, run->source);
    self->growing = self->growing == run ? NULL : self->growing;
    STAILQ_INSERT_HEAD(&self->spare, run, link);
    return frames;
}

static void open_run(lanes *self, const doa_answer *first, const frame_reader *start) {
    frame_run *run = STAILQ_FIRST(&self->spare);
    if (run) {
        STAILQ_REMOVE_HEAD(&self->spare, link);
    } else {
        run = &self->runs[self->ever_used++];
    }
    *run = (frame_run){.source = first->owner,
                       .reader = *start,
                       .bytes = PARCEL_OVERHEAD_BYTES,
                       .has_header = first->has_header,
                       .array_id = first->frame.array_id};
    run->source->holders++;
    self->growing = run;
    self->growing_lane = append_run(self, run);
}

static bool extends(const frame_run *run, const doa_answer *answer) {
    return run && run->source == answer->owner && run->has_header == answer->has_header &&
           run->array_id == answer->frame.array_id;
}

static void sort(lanes *self) {
    doa_answer answer;
    frame_reader start;
    while (self->several && (self->ever_used < MAX_RUNS || !STAILQ_EMPTY(&self->spare)) &&
           backlog_next(&self->unsorted, &answer, &start)) {
        if (!extends(self->growing, &answer)) {
            open_run(self, &answer, &start);
        }
        size_t bytes = frame_payload_bytes(&answer.frame);
        self->growing->frames++;
        self->growing->has_poses |= answer.frame.kind == FRAME_POSE;
        self->growing->bytes += bytes;
        self->growing_lane->bytes += bytes;
    }
}

/* All runs of one id lie in one lane, so they keep their order. */
void lanes_attach(lanes *self, const engine *solver) {
    run_list all = STAILQ_HEAD_INITIALIZER(all);
    for (lane_queue *lane = TAILQ_FIRST(&self->waiting); lane; lane = TAILQ_NEXT(lane, link)) {
        STAILQ_CONCAT(&all, &lane->runs);
        lane->bytes = 0;
    }
    TAILQ_INIT(&self->waiting);
    self->solver = solver;
    poses_attach(&self->poses, solver);
    self->several = engine_array_count(solver) > 1;
    self->growing = NULL;
    for (frame_run *run = STAILQ_FIRST(&all), *next; run; run = next) {
        next = STAILQ_NEXT(run, link);
        append_run(self, run);
    }
}

bool lanes_are_several(const lanes *self) {
    return self->several;
}

void lanes_push(lanes *self, received_part *part) {
    backlog_push(&self->unsorted, part);
    sort(self);
}

void lanes_end_message(lanes *self) {
    backlog_end_message(&self->unsorted);
}

bool lanes_are_empty(const lanes *self) {
    return !self->unsorted.oldest && TAILQ_EMPTY(&self->waiting);
}

static uint32_t index_of(const lanes *self, const lane_queue *lane) {
    return lane ? (uint32_t)(lane - self->list) : NO_LANE;
}

uint32_t lanes_first_waiting(lanes *self) {
    if (!self->several) {
        return lanes_are_empty(self) ? NO_LANE : 0;
    }
    sort(self);
    return index_of(self, TAILQ_FIRST(&self->waiting));
}

uint32_t lanes_next_waiting(const lanes *self, uint32_t lane) {
    return self->several ? index_of(self, TAILQ_NEXT(&self->list[lane], link)) : NO_LANE;
}

bool lanes_read(lanes *self, uint32_t lane, const parcel *held, doa_answer *answer) {
    for (bool was_pose = true; was_pose;) {
        frame_run *run = STAILQ_FIRST(&self->list[lane].runs);
        if (run) {
            parcel_read(run->source, &run->reader, answer);
        } else if (self->several || !backlog_next(&self->unsorted, answer, NULL)) {
            return false;
        }
        was_pose = poses_absorb(&self->poses, answer);
        answer->lane = lane;
        if (!was_pose && answer->owner != held) {
            ((parcel *)answer->owner)->holders++;
        }
        if (run && --run->frames == 0) {
            close_run(self, &self->list[lane]);
        }
    }
    return true;
}

void lanes_end_turn(lanes *self, uint32_t lane) {
    lane_queue *served = &self->list[lane];
    if (!STAILQ_EMPTY(&served->runs)) {
        TAILQ_REMOVE(&self->waiting, served, link);
        TAILQ_INSERT_TAIL(&self->waiting, served, link);
    }
}

size_t lanes_drop_arrived_before(lanes *self, int64_t time_ns) {
    size_t frames = 0;
    for (lane_queue *lane = TAILQ_FIRST(&self->waiting), *next; lane; lane = next) {
        next = TAILQ_NEXT(lane, link);
        while (!STAILQ_EMPTY(&lane->runs) &&
               STAILQ_FIRST(&lane->runs)->source->arrival_ns < time_ns) {
            frames += close_run(self, lane);
        }
    }
    while (self->unsorted.oldest && self->unsorted.oldest->arrival_ns < time_ns) {
        frames += backlog_drop_oldest(&self->unsorted);
        self->growing = NULL;
    }
    return frames;
}

size_t lanes_drop_from_fullest(lanes *self) {
    lane_queue *fullest = TAILQ_FIRST(&self->waiting);
    for (lane_queue *lane = fullest; lane; lane = TAILQ_NEXT(lane, link)) {
        fullest = lane->bytes > fullest->bytes ? lane : fullest;
    }
    if (fullest) {
        return close_run(self, fullest);
    }
    return self->unsorted.oldest ? backlog_drop_oldest(&self->unsorted) : 0;
}
