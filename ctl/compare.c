#include "ctl/compare.h"

#include "core/clock.h"
#include "ctl/console.h"
#include "ctl/direction.h"
#include "ctl/fields.h"

#include <inttypes.h>

enum { PATIENCE_S = 10 };

bool comparison_open(comparison *self, const job *task, doa_error *error) {
    *self = (comparison){.task = task, .answers = open_receiver(task, error)};
    if (!self->answers)
        return false;
    /* Only a message, such as the next status, proves that a subscription has arrived. */
    news first;
    if (receiver_link(self->answers)->daemon_side->type == SOCKET_PUB &&
        !receiver_await(self->answers, given_or(task->asked.timeout_s, PATIENCE_S), &first, error))
        return false;
    printf("%7s%20s%20s\n%7s%10s%10s%10s%10s%8s%8s%s\n", "", "true", "estimated", "time s",
           "azimuth", "elevation", "azimuth", "elevation", "off by", "SNR dB",
           task->array->settings.tracking.enabled ? "   track" : "");
    return true;
}

/* Other senders' answers come by too. Gives NULL with ERROR_NONE on an interrupt. */
static cJSON *await_answer(comparison *self, const doa_frame *frame, doa_error *error) {
    double limit_s = given_or(self->task->asked.timeout_s, PATIENCE_S);
    int64_t start_ns = monotonic_ns();
    error->code = ERROR_NONE;
    for (news item;
         receiver_await(self->answers, limit_s, &item, error) && item.kind != NEWS_NONE;) {
        cJSON *answer = cJSON_ParseWithLength(item.json, item.bytes);
        if (number_of(answer, "sequence") == (double)frame->sequence &&
            number_of(answer, "time_ns") == (double)frame->time_ns)
            return answer;
        cJSON_Delete(answer);
        if (limit_s > 0 && seconds_since(start_ns) > limit_s) {
            error_set(error, ERROR_SYSTEM, "frame %" PRIu64 " got no answer", frame->sequence);
            break;
        }
    }
    return NULL;
}

static doa_direction direction_of(const comparison *self, const cJSON *found) {
    doa_direction given = {number_of(found, "azimuth_deg"), number_of(found, "elevation_deg")};
    return direction_on_scan(&self->task->array->settings, given);
}

typedef struct {
    const cJSON *source; /* NULL for none */
    doa_direction direction;
    double off_deg;
} match;

static void consider(const comparison *self, const cJSON *source, const cJSON *place,
                     doa_direction truth, match *best) {
    doa_direction direction = direction_of(self, place);
    double off_deg = degrees_apart(direction, truth);
    if (!best->source || off_deg < best->off_deg)
        *best = (match){source, direction, off_deg};
}

static match nearest(const comparison *self, const cJSON *sources, doa_direction truth) {
    match best = {NULL, {NAN, NAN}, NAN};
    const cJSON *source, *alias;
    cJSON_ArrayForEach(source, sources) {
        consider(self, source, source, truth, &best);
        const cJSON *aliases = field_of(source, "aliases");
        cJSON_ArrayForEach(alias, aliases) consider(self, source, alias, truth, &best);
    }
    return best;
}

/* Where two true sources share their nearest estimate, the farther one was missed. */
static match match_source(const comparison *self, const cJSON *sources, const scene *truth,
                          size_t index) {
    match mine = nearest(self, sources, truth->directions[index]);
    for (size_t i = 0; i < truth->count; i++) {
        match rival = nearest(self, sources, truth->directions[i]);
        if (rival.source == mine.source &&
            (rival.off_deg < mine.off_deg || (rival.off_deg == mine.off_deg && i < index)))
            return (match){NULL, {NAN, NAN}, NAN};
    }
    return mine;
}

static void print_row(double *time_s, doa_direction truth, match found) {
    if (isnan(*time_s))
        printf("%7s", "");
    else
        printf("%7.2f", *time_s);
    *time_s = NAN;
    print_cell(10, 2, remainder(truth.azimuth_deg, 360));
    print_cell(10, 2, truth.elevation_deg);
    print_cell(10, 2, found.direction.azimuth_deg);
    print_cell(10, 2, found.direction.elevation_deg);
    print_cell(8, 2, found.off_deg);
    print_cell(8, 1, number_of(found.source, "snr_db"));
    if (field_of(found.source, "track") != NULL) {
        print_cell(8, 0, number_of(found.source, "track"));
    }
    putchar('\n');
}

static void print_rows(comparison *self, const cJSON *sources, const scene *truth, double time_s) {
    match matches[MAX_SOURCES];
    for (size_t i = 0; i < truth->count; i++) {
        matches[i] = match_source(self, sources, truth, i);
        print_row(&time_s, truth->directions[i], matches[i]);
        self->matched += matches[i].source != NULL;
        self->missed += matches[i].source == NULL;
        self->squared_errors += matches[i].source ? pow(matches[i].off_deg, 2) : 0;
    }
    const cJSON *source;
    cJSON_ArrayForEach(source, sources) {
        size_t i = 0;
        while (i < truth->count && matches[i].source != source)
            i++;
        if (i < truth->count)
            continue;
        print_row(&time_s, (doa_direction){NAN, NAN},
                  (match){source, direction_of(self, source), NAN});
        self->extra++;
    }
}

bool comparison_show(comparison *self, const doa_frame *frame, const scene *truth, double time_s,
                     doa_error *error) {
    cJSON *answer = await_answer(self, frame, error);
    if (!answer)
        return false;
    if (field_of(answer, "error")) {
        error_set(error, ERROR_SYSTEM, "the daemon refuses the frames: %s",
                  text_of(answer, "error"));
    } else {
        print_rows(self, field_of(answer, "sources"), truth, time_s);
        self->frames++;
    }
    cJSON_Delete(answer);
    return error->code == ERROR_NONE && console_flush(error);
}

void comparison_close(comparison *self) {
    if (self->frames > 0)
        printf("\n%" PRIu64 " frames: %" PRIu64 " sources found, %" PRIu64 " missed, %" PRIu64
               " extra.",
               self->frames, self->matched, self->missed, self->extra);
    if (self->matched > 0)
        printf(" RMS error %.3f degrees.", sqrt(self->squared_errors / (double)self->matched));
    if (self->frames > 0)
        putchar('\n');
    receiver_destroy(self->answers);
}
