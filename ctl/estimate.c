/* The engine's workers read the file in `take` and print in `deliver`, so reading, computing and
 * printing overlap with no threads of this file's own. */
#include "ctl/console.h"
#include "ctl/replay.h"
#include "ctl/spectrum_file.h"
#include "engine/from_config.h"
#include "proto/csv.h"
#include "proto/json.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Holds one batch's samples, and is used again, which spares the kernel fresh pages. */
typedef struct shelf {
    struct shelf *next;
    size_t capacity;
    _Alignas(16) uint8_t bytes[];
} shelf;

typedef struct {
    replay file;
    doa_frame pending; /* described, and not yet read */
    bool has_pending;
    doa_error read_error;

    pthread_mutex_t lock;
    shelf *spare;

    atomic_bool stopped;
    uint64_t answered, rejected;
    doa_error first_rejection;
    spectrum_file spectra;
    doa_error failure; /* of the machine, not of the file */
} estimation;

static shelf *borrow_shelf(estimation *self, size_t bytes) {
    pthread_mutex_lock(&self->lock);
    shelf *found = self->spare;
    self->spare = found ? found->next : NULL;
    pthread_mutex_unlock(&self->lock);
    if (found && found->capacity >= bytes)
        return found;
    free(found);
    found = malloc(sizeof *found + bytes);
    if (found)
        found->capacity = bytes;
    else
        error_no_memory(&self->read_error);
    return found;
}

static void return_shelf(estimation *self, shelf *used) {
    pthread_mutex_lock(&self->lock);
    used->next = self->spare;
    self->spare = used;
    pthread_mutex_unlock(&self->lock);
}

static bool peek(estimation *self) {
    if (self->stopped || self->read_error.code != ERROR_NONE)
        return false;
    if (!self->has_pending)
        self->has_pending = replay_next(&self->file, &self->pending, &self->read_error);
    return self->has_pending;
}

static size_t fill(estimation *self, shelf *store, doa_answer *batch, size_t most) {
    size_t count = 0, used = 0;
    while (count < most && peek(self) &&
           frame_payload_bytes(&self->pending) <= store->capacity - used &&
           replay_read(&self->file, store->bytes + used, &self->read_error)) {
        doa_answer *answer = &batch[count++];
        answer->frame = self->pending;
        answer->frame.samples = store->bytes + used;
        answer->has_header = true;
        answer->owner = store;
        answer->error.code = ERROR_NONE;
        used += frame_payload_bytes(&self->pending);
        self->has_pending = false;
    }
    return count;
}

static size_t take(void *context, doa_answer *batch, engine_room room) {
    estimation *self = context;
    if (!peek(self))
        return 0;
    size_t bytes = frame_payload_bytes(&self->pending);
    shelf *store = borrow_shelf(self, bytes > room.bytes ? bytes : room.bytes);
    /* The engine makes a spectrum for a batch's last frame alone. */
    size_t most = self->file.live || self->spectra.path ? 1 : room.frames;
    size_t count = store ? fill(self, store, batch, most) : 0;
    if (count == 0)
        free(store);
    return count;
}

static void print_json(const doa_answer *answer) {
    char line[ANSWER_JSON_MAX_BYTES + 1];
    bool has_axes = answer->error.code == ERROR_NONE && answer->result.spectrum;
    size_t bytes = has_axes ? spectrum_write_json(answer, line) : answer_write_json(answer, line);
    line[bytes] = '\n';
    fwrite_unlocked(line, 1, bytes + 1, stdout);
}

static void print_csv(const doa_answer *answer, bool is_first) {
    char rows[ANSWER_CSV_MAX_BYTES];
    if (is_first)
        fputs(ANSWER_CSV_HEADER, stdout);
    fwrite_unlocked(rows, 1, answer_write_csv(answer, rows), stdout);
}

static void print_answer(estimation *self, const doa_answer *answer) {
    if (answer->error.code == ERROR_NONE)
        self->answered++;
    else if (self->rejected++ == 0)
        self->first_rejection = answer->error;
    if (answer->error.code == ERROR_NO_MEMORY) {
        self->failure = answer->error;
        self->stopped = true;
        return;
    }
    /* A file's only frame is the file, which is refused with nothing on stdout. */
    if (self->rejected > 0 && self->file.total == 1)
        return;
    if (self->spectra.path && !spectrum_file_add(&self->spectra, answer, &self->failure))
        self->stopped = true;
    else if (self->file.task->asked.csv)
        print_csv(answer, self->answered + self->rejected == 1);
    else
        print_json(answer);
}

static void deliver(void *context, const doa_answer *batch, size_t count) {
    estimation *self = context;
    for (size_t i = 0; i < count && !self->stopped; i++)
        print_answer(self, &batch[i]);
    if (fflush(stdout) != 0)
        self->stopped = true;
    return_shelf(self, batch[0].owner);
}

static void stop(void *context, const doa_error *error) {
    (void)error;
    ((estimation *)context)->stopped = true;
}

static bool conclude(estimation *self, doa_error *error) {
    *error = self->failure.code != ERROR_NONE ? self->failure : self->read_error;
    if (error->code != ERROR_NONE)
        return false;
    if (self->rejected > 0 && self->answered == 0) {
        *error = self->first_rejection;
        return replay_blame(&self->file, error);
    }
    if (self->rejected > 0)
        console_note("%" PRIu64 " of %" PRIu64 " frames got an error, the first: %s",
                     self->rejected, self->rejected + self->answered,
                     self->first_rejection.message);
    return true;
}

static bool run_engine(estimation *self, engine *solver, doa_error *error) {
    /* Lines that scroll past show the progress themselves. */
    self->file.shows_progress = !isatty(STDOUT_FILENO);
    engine_port port = {.take = take, .deliver = deliver, .fault = stop, .context = self};
    return engine_start(solver, &port, error) && engine_join(solver, error) &&
           conclude(self, error);
}

static bool run_with_spectra(estimation *self, engine *solver, const job *task, doa_error *error) {
    engine_want_spectra(solver, (size_t)(task->array - task->config->arrays), 0);
    bool ran = spectrum_file_open(&self->spectra, task->asked.spectrum, error) &&
               run_engine(self, solver, error);
    doa_error later_error;
    return spectrum_file_close(&self->spectra, ran ? error : &later_error) && ran;
}

static bool answer_file(estimation *self, const job *task, doa_error *error) {
    engine *solver = engine_from_config(task->config, error);
    if (!solver)
        return false;
    bool ran = task->asked.spectrum ? run_with_spectra(self, solver, task, error)
                                    : run_engine(self, solver, error);
    engine_destroy(solver);
    return ran;
}

bool run_estimate(const job *task, doa_error *error) {
    estimation self = {.lock = PTHREAD_MUTEX_INITIALIZER};
    bool done = replay_open(&self.file, task, OFFLINE_MAX_FRAME_BYTES, error) &&
                answer_file(&self, task, error);
    replay_close(&self.file);
    for (shelf *next; self.spare; self.spare = next) {
        next = self.spare->next;
        free(self.spare);
    }
    return done;
}
