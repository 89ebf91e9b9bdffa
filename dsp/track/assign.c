/* The Hungarian method, by shortest augmenting paths. Behind the tracks' columns stand as many with
 * no gain as there are sources, so that every source finds one. */
#include "dsp/track/assign.h"

#include <math.h>

enum { MAX_COLUMNS = MAX_TRACKS + MAX_SOURCES };

typedef struct {
    const gain_table *table;
    int columns;
    double source_price[MAX_SOURCES], column_price[MAX_COLUMNS];
    int source_of[MAX_COLUMNS];
} matching;

/* The paths from one source, each of which moves the sources on it by one column. */
typedef struct {
    double slack[MAX_COLUMNS];
    int previous[MAX_COLUMNS]; /* UNASSIGNED for a path's first column */
    bool reached[MAX_COLUMNS];
} path_search;

static float gain_of(const gain_table *table, int source, int column) {
    return column < table->tracks ? table->gains[source][column] : 0;
}

/* As a rule no two sources want the same track. */
static bool take_favourites(const gain_table *table, int *track_of) {
    uint64_t taken = 0;
    _Static_assert(MAX_TRACKS <= 64, "a bit for each track");
    for (int source = 0; source < table->sources; source++) {
        float best = 0;
        track_of[source] = UNASSIGNED;
        for (int track = 0; track < table->tracks; track++) {
            if (table->gains[source][track] > best) {
                best = table->gains[source][track];
                track_of[source] = track;
            }
        }
        uint64_t wanted = track_of[source] != UNASSIGNED ? UINT64_C(1) << track_of[source] : 0;
        if ((taken & wanted) != 0) {
            return false;
        }
        taken |= wanted;
    }
    return true;
}

/* Extends the paths by a source that stands in the column `from`, and returns the nearest column.
 */
static int relax(const matching *self, path_search *paths, int source, int from) {
    int nearest = 0;
    double least = INFINITY;
    for (int column = 0; column < self->columns; column++) {
        if (paths->reached[column]) {
            continue;
        }
        double cost = -gain_of(self->table, source, column) - self->source_price[source] -
                      self->column_price[column];
        if (from == UNASSIGNED || cost < paths->slack[column]) {
            paths->slack[column] = cost;
            paths->previous[column] = from;
        }
        if (paths->slack[column] < least) {
            least = paths->slack[column];
            nearest = column;
        }
    }
    return nearest;
}

static void reprice(matching *self, path_search *paths, int newcomer, double step) {
    self->source_price[newcomer] += step;
    for (int column = 0; column < self->columns; column++) {
        if (paths->reached[column]) {
            self->source_price[self->source_of[column]] += step;
            self->column_price[column] -= step;
        } else {
            paths->slack[column] -= step;
        }
    }
}

static void add_source(matching *self, int newcomer) {
    path_search paths = {0};
    int column = UNASSIGNED;
    for (int source = newcomer; source != UNASSIGNED; source = self->source_of[column]) {
        column = relax(self, &paths, source, column);
        reprice(self, &paths, newcomer, paths.slack[column]);
        paths.reached[column] = true;
    }
    for (int from; column != UNASSIGNED; column = from) {
        from = paths.previous[column];
        self->source_of[column] = from != UNASSIGNED ? self->source_of[from] : newcomer;
    }
}

void assign_sources(const gain_table *table, int track_of[MAX_SOURCES]) {
    if (take_favourites(table, track_of)) {
        return;
    }
    matching self = {.table = table, .columns = table->tracks + table->sources};
    for (int column = 0; column < self.columns; column++) {
        self.source_of[column] = UNASSIGNED;
    }
    for (int source = 0; source < table->sources; source++) {
        track_of[source] = UNASSIGNED;
        add_source(&self, source);
    }
    for (int track = 0; track < table->tracks; track++) {
        int source = self.source_of[track];
        if (source != UNASSIGNED && table->gains[source][track] > 0) {
            track_of[source] = track;
        }
    }
}
