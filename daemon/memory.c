#include "daemon/memory.h"

#include "core/clock.h"
#include "daemon/log.h"
#include "daemon/units.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Long enough for a waiting output to have counted some of its time. */
enum { LOOK_PERIOD_MS = 90 };
/* As much as the daemon takes in ahead of its answers. */
enum { HELD_BYTES = 256 << 20 };
/* Memory that is given back must be faulted in again, so a little stays until frames stop coming.
 */
enum { IDLE_SLACK_BYTES = 32 << 20, IDLE_MS = 2000 };

static int64_t resident_bytes(void) {
    char text[128] = "";
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return 0;
    }
    bool got = read(file, text, sizeof text - 1) > 0;
    close(file);
    char *second = text;
    return got && strtoll(text, &second, 10) > 0 ? strtoll(second, NULL, 10) * getpagesize() : 0;
}

static void note_full(memory_watch *self, bool full) {
    static log_ration ration;
    if (full && !self->full && log_allows(&ration)) {
        log_line(LOG_WARNING, "new senders wait until the push output is read again");
    }
    self->full = full;
}

/* A trim between frames leaves what ZeroMQ still has in its queues, and that raises the floor. So
 * one more follows when the frames have stopped. */
static bool is_worth_trimming(const memory_watch *self, int64_t resident, int64_t now_ns) {
    int64_t idle_from_ns = self->busy_ns + IDLE_MS * NS_PER_MS;
    if (now_ns <= idle_from_ns) {
        return resident > self->floor_bytes + HELD_BYTES;
    }
    return self->trimmed_ns <= idle_from_ns || resident > self->floor_bytes + IDLE_SLACK_BYTES;
}

bool memory_update(memory_watch *self, const tally *counts) {
    int64_t now_ns = monotonic_ns();
    if (now_ns - self->looked_ns < LOOK_PERIOD_MS * NS_PER_MS) {
        return self->full;
    }
    frame_counts frames = tally_frames(counts);
    int64_t held_back_ns = counts->held_back_ns;
    int64_t resident = resident_bytes();
    self->floor_bytes = self->looked_ns == 0 ? resident : MIN(self->floor_bytes, resident);
    bool busy = frames.received != self->frames.received || self->frames.in_flight > 0;
    self->busy_ns = busy ? now_ns : self->busy_ns;
    bool stalled =
        (self->full || held_back_ns > self->held_back_ns) && frames.in_flight > 0 &&
        frames.answered + frames.rejected == self->frames.answered + self->frames.rejected;
    note_full(self, stalled && resident > self->floor_bytes + HELD_BYTES);

    if (frames.in_flight == 0 && is_worth_trimming(self, resident, now_ns)) {
        malloc_trim(0);
        self->floor_bytes = resident_bytes();
        self->trimmed_ns = now_ns;
    }
    self->looked_ns = now_ns;
    self->frames = frames;
    self->held_back_ns = held_back_ns;
    return self->full;
}
