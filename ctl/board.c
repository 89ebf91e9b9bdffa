#include "ctl/board.h"

#include "core/clock.h"
#include "ctl/console.h"
#include "ctl/fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MAX_SHOWN_ARRAYS = 64, DRAW_PERIOD_NS = 100000000, OTHER_LINES = 6, SILENT_S = 3 };

#define NEW_LINE "\033[K\n"

typedef struct {
    char name[MAX_NAME_LENGTH + 1];
    uint64_t count;
    int64_t heard_ns;
    size_t bytes;
    char json[ANSWER_JSON_MAX_BYTES];
} latest;

struct board {
    const char *endpoint;
    int64_t drawn_ns, heard_ns;
    uint64_t results;
    latest error;
    size_t array_count;
    latest arrays[MAX_SHOWN_ARRAYS];
};

board *board_create(const char *endpoint, doa_error *error) {
    board *self = calloc(1, sizeof *self);
    if (self)
        self->endpoint = endpoint;
    else
        error_no_memory(error);
    return self;
}

/* NULL once there are more arrays than a screen holds. */
static latest *find_array(board *self, const char *name) {
    for (size_t i = 0; i < self->array_count; i++)
        if (strncmp(self->arrays[i].name, name, MAX_NAME_LENGTH) == 0)
            return &self->arrays[i];
    if (self->array_count == MAX_SHOWN_ARRAYS)
        return NULL;
    latest *added = &self->arrays[self->array_count++];
    snprintf(added->name, sizeof added->name, "%s", name);
    return added;
}

void board_note(board *self, const news *item) {
    self->heard_ns = monotonic_ns();
    self->results += item->kind == NEWS_RESULT;
    if (item->kind == NEWS_STATUS)
        return;
    latest *slot = item->kind == NEWS_ERROR ? &self->error : find_array(self, item->array_name);
    if (!slot || item->bytes > sizeof slot->json)
        return;
    slot->count++;
    slot->heard_ns = self->heard_ns;
    slot->bytes = item->bytes;
    memcpy(slot->json, item->json, item->bytes);
}

static void draw_angles(const cJSON *source) {
    print_cell(9, 2, number_of(source, "azimuth_deg"));
    print_cell(6, 2, number_of(source, "azimuth_sigma_deg"));
    print_cell(10, 2, number_of(source, "elevation_deg"));
    print_cell(6, 2, number_of(source, "elevation_sigma_deg"));
    print_cell(8, 2, number_of(source, "bearing_deg"));
}

static void draw_aliases(const cJSON *source) {
    int aliases = cJSON_GetArraySize(field_of(source, "aliases"));
    print_cell(8, 0, aliases > 0 ? (double)aliases : NAN);
}

static void draw_frequency(const cJSON *owner) {
    static const char *const units[] = {"Hz", "kHz", "MHz", "GHz"};
    double value = number_of(owner, "frequency_hz");
    size_t unit = 0;
    for (; fabs(value) >= 1e3 && unit + 1 < sizeof units / sizeof *units; unit++) {
        value /= 1e3;
    }
    if (!isnan(value)) {
        printf("  %.4f %s", value, units[unit]);
    }
}

static void draw_source(const cJSON *source) {
    draw_angles(source);
    print_cell(7, 1, number_of(source, "snr_db"));
    print_cell(8, 1, number_of(source, "peak_db"));
    draw_aliases(source);
    draw_frequency(source);
    printf(NEW_LINE);
}

static void draw_track(const cJSON *track) {
    printf("  track %-9.0f", number_of(track, "id"));
    draw_angles(track);
    double rate_dps = number_of(track, "azimuth_rate_dps");
    if (cJSON_IsTrue(field_of(track, "coasting"))) {
        printf("%15s", "coasting");
    } else {
        print_cell(9, 2, isnan(rate_dps) ? number_of(track, "elevation_rate_dps") : rate_dps);
        printf(" deg/s");
    }
    draw_aliases(track);
    draw_frequency(track);
    printf(NEW_LINE);
}

/* Returns how many lines are left. */
static int draw_array(const latest *array, int lines) {
    cJSON *result = cJSON_ParseWithLength(array->json, array->bytes);
    const cJSON *sources = field_of(result, "sources");
    int name_width = (int)strnlen(array->name, 11);
    console_print_text(array->name, (size_t)name_width);
    printf("%*s%6.1f", 11 - name_width, "", seconds_since(array->heard_ns));
    if (cJSON_GetArraySize(sources) == 0) {
        printf("  no source" NEW_LINE);
        lines--;
    }
    for (int i = 0; i < cJSON_GetArraySize(sources) && lines > 0; i++, lines--) {
        printf("%*s", i == 0 ? 0 : 17, "");
        draw_source(cJSON_GetArrayItem(sources, i));
    }
    const cJSON *tracks = field_of(result, "tracks");
    for (int i = 0; i < cJSON_GetArraySize(tracks) && lines > 0; i++, lines--) {
        draw_track(cJSON_GetArrayItem(tracks, i));
    }
    cJSON_Delete(result);
    return lines;
}

static void draw_title(const board *self) {
    console_print_text(self->endpoint, strlen(self->endpoint));
    if (self->heard_ns == 0)
        printf(": waiting for the daemon");
    else
        printf(": %" PRIu64 " results, %" PRIu64 " errors", self->results, self->error.count);
    if (self->heard_ns != 0 && seconds_since(self->heard_ns) > SILENT_S)
        printf(", and nothing for %.0f s", seconds_since(self->heard_ns));
    printf(NEW_LINE NEW_LINE "%-11s%6s%9s%6s%10s%6s%8s%7s%8s%8s" NEW_LINE, "array", "age s",
           "azimuth", "+-", "elevation", "+-", "bearing", "SNR dB", "peak dB", "aliases");
}

static void draw_error(const latest *error) {
    cJSON *json = cJSON_ParseWithLength(error->json, error->bytes);
    printf(NEW_LINE "last error, %.0f s ago: ", seconds_since(error->heard_ns));
    console_print_text(text_of(json, "error"), strlen(text_of(json, "error")));
    printf(NEW_LINE);
    cJSON_Delete(json);
}

void board_draw(board *self, bool last) {
    if (!last && monotonic_ns() - self->drawn_ns < DRAW_PERIOD_NS)
        return;
    self->drawn_ns = monotonic_ns();
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    int lines = (window.ws_row > OTHER_LINES ? window.ws_row : 24) - OTHER_LINES;
    /* A line that is too long is cut off, since wrapping would scroll the table. */
    printf("\033[H\033[?7l");
    draw_title(self);
    for (size_t i = 0; i < self->array_count && lines > 0; i++)
        lines = draw_array(&self->arrays[i], lines);
    printf("\033[?7h");
    if (self->error.count > 0)
        draw_error(&self->error);
    printf("\033[J");
    fflush(stdout);
}

void board_destroy(board *self) {
    free(self);
}
