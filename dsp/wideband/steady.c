/* A source is a direction and the runs of bins whose evidence for it sums to more than chance gives
 * (Page's test, 1954). It is fitted in those bins alone, and the search goes on in the rest. */
#include "dsp/wideband/evidence.h"

/* A run of bins belongs to a source once its evidence reaches this. */
#define LEAST_RUN_EVIDENCE 4.0F
/* Two sources are one within this many of their sigmas, or within this much rms phase. */
#define SAME_SIGMAS 3.0F
#define SAME_PHASE 0.05F
/* Or within this much, where the one's bins go on from the other's. */
#define ADJOINING_PHASE 1.0F
#define PARTING_PHASE 0.3F
/* A room spreads a talker's steady part this far from the onsets. */
#define SAME_AS_ONSETS_PHASE 0.8F
/* An array this large can afford to null a broadband source in every bin. */
enum { ELEMENTS_TO_NULL_EVERYWHERE = 8 };

static bool scan_bins(band_state *self, evidence_search *search) {
    bin_request *request = &self->request;
    int cells = grid_cells(&request->grid);
    request->scans = true;
    request->stride = round_up(cells, ROW_MULTIPLE) + ROW_MULTIPLE;
    search->evidence = self->bins->ask(self->bins->context, request, self->members, self->error);
    float *restrict running = search->running;
    float *restrict best = search->best;
    memset(running, 0, sizeof *running * cells);
    for (int cell = 0; cell < cells; cell++) {
        best[cell] = -INFINITY;
    }
    for (int bin = 0; search->evidence != NULL && bin < request->bins; bin++) {
        const float *restrict evidence = search->evidence + (size_t)bin * request->stride;
        for (int cell = 0; cell < cells; cell++) {
            running[cell] = at_least(running[cell], 0) + evidence[cell];
            best[cell] = at_least(running[cell], best[cell]);
        }
    }
    return search->evidence != NULL;
}

static bool is_in_scan(const band_state *self, vec3 u) {
    const scan_region *scan = &self->model.scan;
    doa_source unused;
    return place_source(scan, u, 1e-12F, 1e-12F, &unused) ||
           place_source(scan, region_mirrored(scan, u), 1e-12F, 1e-12F, &unused);
}

static bool is_rejected(const band_state *self, const evidence_search *search, vec3 u) {
    bool rejected = false;
    for (int i = 0; i < search->rejections; i++) {
        rejected |= band_phase2(self, u, search->rejected[i]) < 1;
    }
    return rejected;
}

/* The best cell that counts, or -1. Where the user wants more sources, any cell in the scan does.
 */
static int choose_cell(const band_state *self, evidence_search *search, bool wants_more) {
    while (search->rejections < MOST_REJECTIONS) {
        float highest = wants_more ? -INFINITY : search->threshold;
        int best = -1;
        for (int cell = 0; cell < grid_cells(&self->request.grid); cell++) {
            if (search->best[cell] > highest &&
                !is_rejected(self, search, direction_at(self, cell)) &&
                (search->best[cell] > search->threshold ||
                 is_in_scan(self, direction_at(self, cell)))) {
                highest = search->best[cell];
                best = cell;
            }
        }
        if (best < 0 || wants_more || evidence_is_a_source(self, search, best)) {
            return best;
        }
        search->rejected[search->rejections++] = direction_at(self, best);
    }
    return -1;
}

static void join_bins(const band_state *self, int source, int first, int end) {
    for (int bin = first; bin < end; bin++) {
        if (self->members[bin] < BIN_CLOSED &&
            count_bits((uint32_t)self->members[bin]) < most_members(self->model.size)) {
            self->members[bin] |= 1ULL << source;
        }
    }
}

/* Two sources within a beam were first fitted as one between them, and start to either side of it.
 */
static void part_from_neighbour(band_state *self, int newest) {
    const scan_region *scan = &self->model.scan;
    vec3 *directions = self->request.directions;
    for (int source = 0; source < newest; source++) {
        if (band_phase2(self, directions[source], directions[newest]) < square(PARTING_PHASE)) {
            vec3 middle = directions[source];
            vec3 along = region_tangents(scan, middle).first;
            float radians = PARTING_PHASE / (TWO_PI * self->request.top_aperture);
            directions[source] =
                region_move(scan, middle, vec3_plus(vec3_of(0, 0, 0), -radians, along));
            directions[newest] =
                region_move(scan, middle, vec3_plus(vec3_of(0, 0, 0), radians, along));
            return;
        }
    }
}

static void add_source(band_state *self, const evidence_search *search, int cell) {
    int source = self->request.count++;
    int bins = self->request.bins;
    self->request.directions[source] = direction_at(self, cell);
    bin_run best = best_run(self, search, cell);
    if (best.end - best.first > 1 &&
        count_bits((uint32_t)self->members[(best.first + best.end) / 2]) > 0) {
        part_from_neighbour(self, source);
    }
    bool is_broad =
        self->model.size >= ELEMENTS_TO_NULL_EVERYWHERE && 3 * (best.end - best.first) > bins;
    join_bins(self, source, is_broad ? 0 : best.first, is_broad ? bins : best.end);
    for (bin_run run = {0}; run.end < bins;) {
        run = next_run(self, search, cell, run.end);
        join_bins(self, source, run.first, run.sum > LEAST_RUN_EVIDENCE ? run.end : 0);
    }
}

static bool bins_adjoin(const band_state *self, int earlier, int later) {
    int touching = 0;
    int shared = 0;
    for (int bin = 0; bin < self->request.bins; bin++) {
        bin_members beside = self->members[max_int(bin - 2, 0)] |
                             self->members[min_int(bin + 2, self->request.bins - 1)];
        touching +=
            (int)(self->members[bin] >> later & (beside | self->members[bin]) >> earlier & 1U);
        shared += (int)(self->members[bin] >> later & self->members[bin] >> earlier & 1U);
    }
    return touching > shared && shared <= 1;
}

static bool are_one_source(const band_state *self, int earlier, int later) {
    const scan_region *scan = &self->model.scan;
    const band_source *a = &self->fitted[earlier];
    const band_source *b = &self->fitted[later];
    vec3 apart =
        vec3_plus(region_folded(scan, a->direction), -1, region_folded(scan, b->direction));
    float variance = a->variances[0] + a->variances[1] + b->variances[0] + b->variances[1];
    float phase2 = band_phase2(self, a->direction, b->direction);
    return phase2 < square(SAME_PHASE) ||
           (phase2 < square(ADJOINING_PHASE) && bins_adjoin(self, earlier, later)) ||
           (phase2 < 1 && vec3_dot(apart, apart) < square(SAME_SIGMAS) * variance);
}

/* Gives the later source's bins to the earlier, and its place to the last. Returns whether any of
 * those bins is new to the earlier. */
static bool merge_sources(band_state *self, int earlier, int later) {
    int last = --self->request.count;
    bool gains = false;
    for (bin_members *members = self->members; members < self->members + self->request.bins;
         members++) {
        bin_members held = *members >> later & 1U;
        bin_members moved = last > later ? *members >> last & 1U : 0;
        gains |= held > (*members >> earlier & 1U);
        *members &= ~(1ULL << later | 1ULL << last);
        *members |= held << earlier | moved << later;
    }
    self->request.directions[later] = self->request.directions[last];
    return gains;
}

/* Refines the sources, and merges those that turn out to be one. Sets `is_idle` if the newest has
 * added nothing. */
static bool refine_and_merge(band_state *self, bool *is_idle) {
    int newest = self->request.count - 1;
    bool refined = band_refine(self);
    for (int later = newest; refined && later > 0; later--) {
        for (int earlier = 0; earlier < later; earlier++) {
            if (are_one_source(self, earlier, later)) {
                *is_idle |= !merge_sources(self, earlier, later) && later == newest;
                refined = band_refine(self);
                break;
            }
        }
    }
    return refined;
}

bool band_hears_in_onsets(const band_state *self, int source) {
    bool heard = self->fitted[source].power < self->least_steady_power;
    for (int talker = 0; talker < self->onset_count; talker++) {
        heard |= band_phase2(self, self->request.directions[source],
                             self->from_onsets[talker].direction) < square(SAME_AS_ONSETS_PHASE);
    }
    return heard;
}

static int count_in_scan(const band_state *self) {
    int count = self->onset_count;
    for (int source = 0; source < self->request.count; source++) {
        vec3 u = self->request.directions[source];
        count += is_in_scan(self, u) && !band_hears_in_onsets(self, source);
    }
    return count;
}

bool band_find_steady(band_state *self) {
    size_t cells = grid_cells(&self->request.grid);
    if (!work_reserve(&self->memory->sums, 2 * sizeof(float) * cells)) {
        return error_no_memory(self->error);
    }
    float *sums = self->memory->sums.data;
    evidence_search *search = &(evidence_search){
        .running = sums, .best = sums + cells, .threshold = self->request.credit};
    const array_settings *settings = self->batch->band.plan->settings;
    int least = max_int((int)settings->sources, (int)settings->min_sources);
    int most = min_int(settings->sources > 0 ? least + self->onset_count + ECHO_ROOM
                                             : max_int(2 * (int)settings->max_sources, 16),
                       MAX_SOURCES);
    self->least_steady_power *= least == 0;
    for (int round = 0; round < 2 * most && self->request.count < most; round++) {
        if (!scan_bins(self, search)) {
            return false;
        }
        int lasting = search->rejections;
        int cell = choose_cell(self, search, count_in_scan(self) < least);
        /* A cell that does not count may do so once its neighbours are nulled. */
        search->rejections = lasting;
        if (cell < 0) {
            break;
        }
        add_source(self, search, cell);
        bool is_idle = false;
        if (!refine_and_merge(self, &is_idle)) {
            return false;
        }
        if (is_idle) {
            search->rejected[search->rejections++] = direction_at(self, cell);
        }
    }
    return self->request.count > 0 || band_refine(self);
}
