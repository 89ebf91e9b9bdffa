/* Talkers in a room, and other sounds that come and go. Each onset speaks for one direction, and a
 * mixture of sources and of directions at random is fitted to those. */
#include "dsp/wideband/onsets.h"
#include "dsp/wideband/reverberation.h"

enum { FEWEST_WINDOWS = 8 };
/* How well the direct sound fits at best. */
#define BEST_ONSET_FIT 0.003F
/* The evidence, in nats, that a source needs. Reverberation reaches it in under 1 second of 20. */
#define LEAST_EVIDENCE 6.0F
/* A source's onsets scatter by about this much rms phase, so no second one is sought that close. */
#define SCATTER_PHASE 0.6F
/* Early reflections shift it by about this much rms phase in simulated rooms, and by no more than
 * this angle at a flat array's horizon. */
#define REFLECTION_PHASE 0.06F
#define WIDEST_REFLECTION_RADIANS 0.3F
/* The shares of the onsets that a new source is tried with. */
static const float TRIED_SHARES[] = {0.03F, 0.1F, 0.3F};
enum { SHARES = sizeof TRIED_SHARES / sizeof *TRIED_SHARES, MIXTURE_ROUNDS = 10 };
/* These bound the time of a long frame, whose onsets are thinned out. */
enum { MOST_ONSETS = 1024, MOST_LIKELIHOODS = 1 << 21 };
/* The peak is placed on finer grids around it, of so many cells a side, each so many times finer.
 */
enum { PATCH_SIDE = 7, PATCH_FINER = 4, PATCH_LEVELS = 2, PATCH_ROOM = 2 * ROW_MULTIPLE };

typedef struct {
    onset_list list;
    reverberation_filter filter;
    int stride;
    float *table; /* each onset's likelihood in each cell */
    float *sums;
    float shares[MAX_SOURCES + 1]; /* of the random directions, and then of each source */
} onset_search;

/* Takes the onsets in their order. The misfit of a room's direct sound has few degrees of freedom,
 * however many microphones there are, so the likelihood falls as it does for four: with the null to
 * the power of -2.5. */
static void scan_onset(const onset_search *self, const onset *heard, const search_grid *grid,
                       float *likelihood) {
    const band_state *band = self->list.band;
    staged_frame frame = {.aperture = band->frames[heard->bin].aperture, .grid = *grid};
    if (heard == self->list.onsets || heard->bin != heard[-1].bin) {
        reverberation_tune(&self->filter, &frame);
    }
    complex32 snapshot[MOST_MICROPHONES];
    for (int i = 0; i < band->model.size; i++) {
        snapshot[i] = complex_scaled(onsets_value(&self->list, heard->bin, i, heard->window),
                                     reciprocal_root(heard->power));
    }
    reverberation_scan(&self->filter, &frame, snapshot, likelihood);
    float best =
        BEST_ONSET_FIT + grid->loss / 4 * square(frame.aperture / band->request.top_aperture);
    for (int cell = 0; cell < grid_cells(grid); cell++) {
        float null = likelihood[cell] + best;
        likelihood[cell] = 1 / (null * null * sqrtf(null));
    }
}

/* Adds the evidence of one onset for a new source with this share of the onsets. */
static void add_evidence(const onset *heard, const float *likelihood, int cells, float share,
                         float *sums) {
    float scale = share / (heard->mean * heard->mixture);
    FOR_LANES (cell, cells) {
        lanes ratio = lanes_at_least(lanes_load(likelihood + cell), 0) * scale + (1 - share);
        lanes_store(sums + cell, lanes_load(sums + cell) + lanes_log(ratio));
    }
}

static vec3 cell_direction(const search_grid *grid, int cell) {
    return first_direction(cell_directions(grid, lanes_of((float)cell), 1));
}

/* The best cell that lies clear of the sources so far, or -1. */
static int best_cell(const onset_search *self, float *share) {
    const band_state *band = self->list.band;
    int cells = grid_cells(&band->request.grid);
    float highest = LEAST_EVIDENCE;
    int best = -1;
    for (int tried = 0; tried < SHARES; tried++) {
        memset(self->sums, 0, sizeof *self->sums * self->stride);
        for (int i = 0; i < self->list.count; i++) {
            add_evidence(&self->list.onsets[i], self->table + (size_t)i * self->stride, cells,
                         TRIED_SHARES[tried], self->sums);
        }
        for (int cell = 0; cell < cells; cell++) {
            bool is_best = self->sums[cell] > highest;
            for (int source = 0; is_best && source < band->onset_count; source++) {
                is_best = band_phase2(band, cell_direction(&band->request.grid, cell),
                                      band->from_onsets[source].direction) > square(SCATTER_PHASE);
            }
            best = is_best ? cell : best;
            *share = is_best ? TRIED_SHARES[tried] : *share;
            highest = is_best ? self->sums[cell] : highest;
        }
    }
    return best;
}

static search_grid patch_around(search_grid grid, int cell) {
    int column = cell / grid.elevations;
    float to_corner = (PATCH_SIDE - 1) / (2.0F * PATCH_FINER);
    grid.azimuth_turns += ((float)column - to_corner) * grid.azimuth_step_turns;
    grid.elevation_turns +=
        ((float)(cell % grid.elevations) - to_corner) * grid.elevation_step_turns;
    grid.azimuths = grid.azimuth_step_turns > 0 ? PATCH_SIDE : 1;
    grid.elevations = grid.elevation_step_turns > 0 ? PATCH_SIDE : 1;
    grid.azimuth_step_turns /= PATCH_FINER;
    grid.elevation_step_turns /= PATCH_FINER;
    return grid;
}

/* The variance of an angle, from the evidence's curvature across the patch. */
static float variance_across(const float *middle, int stride, float step_turns) {
    int reach = PATCH_SIDE / 2;
    float curvature = 2 * *middle - middle[-reach * stride] - middle[reach * stride];
    return BINS_PER_INDEPENDENT * square(TWO_PI * step_turns * (float)reach) / curvature;
}

/* The floor and the ceiling reflect within an onset's window, and all onsets share that error. */
static float variance_from_floor(const onset_search *self, vec3 u) {
    const scan_region *scan = &self->list.band->model.scan;
    tangents along = region_tangents(scan, u);
    float phase2 = region_phase2(scan, self->list.band->request.top_aperture,
                                 scans_both(scan) ? along.second : along.first);
    return self->list.rings_on
               ? at_most(square(REFLECTION_PHASE) / phase2, square(WIDEST_REFLECTION_RADIANS))
               : 0;
}

/* Places a new source near a cell, and gives each onset its likelihood there. */
static void place_source_near(const onset_search *self, int cell, float share,
                              band_source *source) {
    const scan_region *scan = &self->list.band->model.scan;
    search_grid patch = self->list.band->request.grid;
    float likelihood[PATCH_ROOM] = {0};
    float sums[PATCH_ROOM];
    for (int level = 0; level < PATCH_LEVELS; level++) {
        patch = patch_around(patch, cell);
        memset(sums, 0, sizeof sums);
        for (int i = 0; i < self->list.count; i++) {
            scan_onset(self, &self->list.onsets[i], &patch, likelihood);
            add_evidence(&self->list.onsets[i], likelihood, grid_cells(&patch), share, sums);
            self->list.onsets[i].likelihoods[self->list.band->onset_count] =
                likelihood[grid_cells(&patch) / 2] / self->list.onsets[i].mean;
        }
        cell = 0;
        for (int other = 0; other < grid_cells(&patch); other++) {
            cell = sums[other] > sums[cell] ? other : cell;
        }
    }
    const float *middle = sums + grid_cells(&patch) / 2;
    *source = (band_source){.direction = cell_direction(&patch, cell)};
    float level2 = 1 - square(source->direction.z);
    if (scans_elevation(scan)) {
        float variance = variance_across(middle, 1, patch.elevation_step_turns);
        source->variances[scans_both(scan)] =
            variance + (variance > 0 ? variance_from_floor(self, source->direction) : 0);
    }
    if (scans_azimuth(scan)) {
        source->variances[0] =
            variance_across(middle, patch.elevations, patch.azimuth_step_turns) * level2;
    }
}

/* Expectation and maximisation of the mixture's shares. */
static void fit_shares(onset_search *self, int sources) {
    for (int source = 0; source <= sources; source++) {
        self->shares[source] = 1 / (float)(sources + 1);
    }
    for (int round = 0; round < MIXTURE_ROUNDS; round++) {
        float sums[MAX_SOURCES + 1] = {0};
        for (onset *heard = self->list.onsets; heard < self->list.onsets + self->list.count;
             heard++) {
            heard->mixture = self->shares[0];
            for (int source = 0; source < sources; source++) {
                heard->mixture += self->shares[source + 1] * heard->likelihoods[source];
            }
            for (int source = 0; source <= sources; source++) {
                sums[source] += (source > 0 ? heard->likelihoods[source - 1] : 1) / heard->mixture;
            }
        }
        for (int source = 0; round + 1 < MIXTURE_ROUNDS && source <= sources; source++) {
            self->shares[source] =
                at_least(self->shares[source] * sums[source] / (float)self->list.count, 1e-3F);
        }
    }
}

/* Shares out the power of the bins that come and go, as the onsets' power is shared. */
static void measure_sources(const onset_search *self) {
    band_state *band = self->list.band;
    double in_onsets = 0;
    for (const onset *heard = self->list.onsets; heard < self->list.onsets + self->list.count;
         heard++) {
        for (int source = 0; source < band->onset_count; source++) {
            double power = heard->power * self->shares[source + 1] * heard->likelihoods[source] /
                           heard->mixture;
            double place = band->frames[heard->bin].fft_bin;
            band_source *found = &band->from_onsets[source];
            found->power += power;
            found->place += power * place;
            found->place2 += power * place * place;
            found->null += (float)(power * pow(heard->likelihoods[source] * heard->mean, -1 / 2.5));
            in_onsets += power;
        }
    }
    double in_bins = onsets_claim_bins(&self->list);
    for (band_source *found = band->from_onsets; found < band->from_onsets + band->onset_count;
         found++) {
        found->null /= (float)found->power;
        found->power *= in_bins / in_onsets;
        found->place *= in_bins / in_onsets;
        found->place2 *= in_bins / in_onsets;
    }
}

static size_t carve_search(onset_search *self, void *area) {
    onset_list *list = &self->list;
    size_t used = 0;
    size_t window_bytes = sizeof(float) * list->batch.band.windows;
    carve_reverberation(&self->filter, &list->band->model, max_int(self->stride, PATCH_ROOM), area,
                        &used);
    self->table = carve(area, &used, sizeof(float) * list->most * self->stride);
    self->sums = carve(area, &used, sizeof(float) * self->stride);
    list->onsets = carve(area, &used, sizeof(onset) * list->most);
    list->powers = carve(area, &used, window_bytes);
    list->sorted = carve(area, &used, window_bytes);
    list->levels = carve(area, &used, window_bytes);
    return used;
}

static void find_sources(onset_search *self) {
    band_state *band = self->list.band;
    reverberation_begin(&self->filter);
    /* Cells crowd toward the zenith, and reverberation does not. */
    float *areas = self->sums;
    float sky = 0;
    for (int cell = 0; cell < grid_cells(&band->request.grid); cell++) {
        float height =
            scans_both(&band->model.scan) ? cell_direction(&band->request.grid, cell).z : 0;
        sky += areas[cell] = sqrtf(at_least(1 - square(height), 0));
    }
    for (int i = 0; i < self->list.count; i++) {
        float *likelihood = self->table + (size_t)i * self->stride;
        scan_onset(self, &self->list.onsets[i], &band->request.grid, likelihood);
        for (int cell = 0; cell < grid_cells(&band->request.grid); cell++) {
            self->list.onsets[i].mean += likelihood[cell] * areas[cell] / sky;
        }
    }
    float share = 0;
    int most = (int)self->list.batch.band.plan->settings->max_sources;
    for (int cell; band->onset_count < most && (cell = best_cell(self, &share)) >= 0;) {
        place_source_near(self, cell, share, &band->from_onsets[band->onset_count]);
        fit_shares(self, ++band->onset_count);
    }
    if (band->onset_count > 0) {
        measure_sources(self);
    }
}

bool band_find_onsets(band_state *band) {
    onset_search self = {.list = {.band = band, .batch = *band->batch}};
    onset_list *list = &self.list;
    self.stride = round_up(grid_cells(&band->request.grid), ROW_MULTIPLE);
    list->most = min_int(MOST_ONSETS, MOST_LIKELIHOODS / self.stride) / 2 * 2;
    /* An average spans frames, and has no onsets. */
    if (!list->batch.band.is_real || band->model.elements > MOST_MICROPHONES ||
        list->batch.band.windows < FEWEST_WINDOWS || list->most < FEWEST_WINDOWS ||
        list->batch.running != NULL) {
        return true;
    }
    list->batch.values = (complex32 *)band->bins->values(band->bins->context, band->error);
    if (list->batch.values == NULL) {
        return false;
    }
    if (!work_reserve(&band->memory->onsets, carve_search(&self, NULL))) {
        return error_no_memory(band->error);
    }
    carve_search(&self, band->memory->onsets.data);
    onsets_find(list);
    if (list->count > 0) {
        find_sources(&self);
    }
    return true;
}
