/* Talkers in a room, and other sounds that come and go. Where a sound begins, it has come by the
 * direct path and its reverberation has not, and it is seldom two sounds at once. So each bin of
 * each window in which the power has just risen speaks for one direction (the precedence effect;
 * Huang, Ohnishi and Sugie, 1997). A mixture of sources and of directions at random is fitted to
 * those. */
#include "dsp/covariance/bins.h"
#include "dsp/cpu/kernels.h"
#include "dsp/wideband/state.h"

/* A larger array's beams keep the reverberation out by themselves. */
enum { MOST_ELEMENTS = 16, FEWEST_WINDOWS = 8 };
/* A bin's floor is the lower quartile of its power, and a steady signal's mean is at most 3.5 times
 * that. A frame has onsets if a share of its bins is far above this, and then so has any bin above.
 */
#define TRANSIENT_OVER_FLOOR 4.0F
#define FLOOR_SCATTER 3.5F /* over the root of the windows */
#define LEAST_TRANSIENT_SHARE 0.08F
/* An onset has this many times the power of the window before it, and of the floor. */
#define ONSET_RISE 4.0F
#define ONSET_OVER_FLOOR 10.0F
/* How well the direct sound fits at best, and the odds of the other directions (see `likelihood`).
 */
#define BEST_ONSET_FIT 0.003F
/* The evidence, in nats, that a source needs. Reverberation reaches it in under 1 second of 20. */
#define LEAST_EVIDENCE 6.0F
/* A source's onsets scatter by about this much rms phase, so no second one is sought that close. */
#define SCATTER_PHASE 0.6F
/* The shares of the onsets that a new source is tried with. */
static const float TRIED_SHARES[] = {0.03F, 0.1F, 0.3F};
enum { SHARES = sizeof TRIED_SHARES / sizeof *TRIED_SHARES, MIXTURE_ROUNDS = 10 };
/* These bound the time of a long frame, whose onsets are thinned out. */
enum { MOST_ONSETS = 1024, MOST_LIKELIHOODS = 1 << 21 };
/* The peak is placed on finer grids around it, of so many cells a side, each so many times finer.
 */
enum { PATCH_SIDE = 7, PATCH_FINER = 4, PATCH_LEVELS = 2, PATCH_ROOM = 2 * ROW_MULTIPLE };

typedef struct {
    int bin, window;
    float power;
    float mean;                     /* of its likelihood over all directions */
    float mixture;                  /* its likelihood under the sources so far, over that */
    float likelihoods[MAX_SOURCES]; /* under each of them */
} onset;

typedef struct {
    band_state *band;
    frame_batch batch; /* with its values in host memory */
    onset *onsets;
    int count, most, stride;
    float *table; /* each onset's likelihood in each cell */
    float *sums, *powers, *sorted;
    subspace *vector;
    void *scratch;
    float shares[MAX_SOURCES + 1]; /* of the random directions, and then of each source */
} onset_search;

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static complex32 value_of(const onset_search *self, int bin, int element, int window) {
    return *bin_value(&self->batch, &self->band->model, self->band->request.first_bin + bin,
                      element, window);
}

/* Writes the power of each of a bin's windows. Returns the floor if the bin comes and goes, or 0.
 */
static float measure_bin(const onset_search *self, int bin, float over_floor) {
    int windows = self->batch.band.windows;
    float sum = 0;
    for (int window = 0; window < windows; window++) {
        float power = 0;
        for (int element = 0; element < self->band->model.elements; element++) {
            power += complex_power(value_of(self, bin, element, window));
        }
        self->powers[window] = self->sorted[window] = power;
        sum += power;
    }
    float most_floor = sum / (float)windows / over_floor;
    int below = 0;
    for (int window = 0; window < windows; window++) {
        below += self->powers[window] < most_floor;
    }
    if (below <= windows / 4) {
        return 0;
    }
    qsort(self->sorted, windows, sizeof *self->sorted, compare_floats);
    return at_least(self->sorted[windows / 4], 1e-6F * most_floor);
}

static bool has_onsets(const onset_search *self) {
    float surely = TRANSIENT_OVER_FLOOR *
                   (1 + FLOOR_SCATTER * reciprocal_root((float)self->batch.band.windows));
    int transient = 0;
    for (int bin = 0; bin < self->band->request.bins; bin++) {
        transient += measure_bin(self, bin, surely) > 0;
    }
    return (float)transient > LEAST_TRANSIENT_SHARE * (float)self->band->request.bins;
}

/* Keeps every `stride`th onset, and doubles the stride whenever the list is full. */
static void list_onsets(onset_search *self) {
    int stride = 1;
    int seen = 0;
    for (int bin = 0; bin < self->band->request.bins; bin++) {
        float floor = measure_bin(self, bin, TRANSIENT_OVER_FLOOR);
        for (int window = 1; floor > 0 && window < self->batch.band.windows; window++) {
            float power = self->powers[window];
            if (power < ONSET_RISE * self->powers[window - 1] || power < ONSET_OVER_FLOOR * floor ||
                seen++ % stride != 0) {
                continue;
            }
            self->onsets[self->count++] =
                (onset){.bin = bin, .window = window, .power = power, .mixture = 1};
            for (int i = 0; self->count == self->most && i < self->most / 2; i++) {
                self->onsets[i] = self->onsets[2 * i];
            }
            stride *= self->count == self->most ? 2 : 1;
            self->count /= self->count == self->most ? 2 : 1;
        }
    }
}

/* The misfit of a room's direct sound has few degrees of freedom, however many microphones there
 * are, so the likelihood falls as it does for four: with the null to the power of -2.5. */
static void scan_onset(const onset_search *self, const onset *heard, const search_grid *grid,
                       float *likelihood) {
    const array_model *model = &self->band->model;
    staged_frame frame = {.aperture = self->band->frames[heard->bin].aperture, .grid = *grid};
    float best =
        BEST_ONSET_FIT + grid->loss / 4 * square(frame.aperture / self->band->request.top_aperture);
    for (int i = 0; i < model->size; i++) {
        vector_set_entry(subspace_vector(self->vector, model, 0), model->pitch, i,
                         complex_scaled(value_of(self, heard->bin, i, heard->window),
                                        reciprocal_root(heard->power)));
    }
    cpu_kernels_best()->scan(model, &frame, self->vector, likelihood, self->scratch);
    for (int cell = 0; cell < grid_cells(grid); cell++) {
        float null = at_least(likelihood[cell], 0) + best;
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
    const band_state *band = self->band;
    int cells = grid_cells(&band->request.grid);
    float highest = LEAST_EVIDENCE;
    int best = -1;
    for (int tried = 0; tried < SHARES; tried++) {
        memset(self->sums, 0, sizeof *self->sums * self->stride);
        for (int i = 0; i < self->count; i++) {
            add_evidence(&self->onsets[i], self->table + (size_t)i * self->stride, cells,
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

/* Places a new source near a cell, and gives each onset its likelihood there. */
static void place_source_near(const onset_search *self, int cell, float share,
                              band_source *source) {
    const scan_region *scan = &self->band->model.scan;
    search_grid patch = self->band->request.grid;
    float likelihood[PATCH_ROOM] = {0};
    float sums[PATCH_ROOM];
    for (int level = 0; level < PATCH_LEVELS; level++) {
        patch = patch_around(patch, cell);
        memset(sums, 0, sizeof sums);
        for (int i = 0; i < self->count; i++) {
            scan_onset(self, &self->onsets[i], &patch, likelihood);
            add_evidence(&self->onsets[i], likelihood, grid_cells(&patch), share, sums);
            self->onsets[i].likelihoods[self->band->onset_count] =
                likelihood[grid_cells(&patch) / 2] / self->onsets[i].mean;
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
        source->variances[scans_both(scan)] =
            variance_across(middle, 1, patch.elevation_step_turns);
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
        for (onset *heard = self->onsets; heard < self->onsets + self->count; heard++) {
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
                at_least(self->shares[source] * sums[source] / (float)self->count, 1e-3F);
        }
    }
}

/* Shares out the power of the bins that come and go, as the onsets' power is shared, and closes
 * them. */
static void measure_sources(const onset_search *self) {
    band_state *band = self->band;
    double in_onsets = 0;
    for (const onset *heard = self->onsets; heard < self->onsets + self->count; heard++) {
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
    double in_bins = 0;
    for (int bin = 0; bin < band->request.bins; bin++) {
        float floor = measure_bin(self, bin, TRANSIENT_OVER_FLOOR);
        for (int window = 0; floor > 0 && window < self->batch.band.windows; window++) {
            in_bins += (double)self->powers[window] / band->model.elements;
        }
        band->members[bin] = floor > 0 ? BIN_CLOSED : 0;
        band->closed_noise += (double)floor * self->batch.band.windows / band->model.elements;
    }
    for (band_source *found = band->from_onsets; found < band->from_onsets + band->onset_count;
         found++) {
        found->null /= (float)found->power;
        found->power *= in_bins / in_onsets;
        found->place *= in_bins / in_onsets;
        found->place2 *= in_bins / in_onsets;
    }
}

static size_t carve_search(onset_search *self, void *area) {
    const array_model *model = &self->band->model;
    size_t used = 0;
    self->vector = carve(area, &used, subspace_bytes(model));
    self->scratch = carve(area, &used, cpu_kernels_best()->scratch_bytes(model));
    self->onsets = carve(area, &used, sizeof(onset) * self->most);
    self->table = carve(area, &used, sizeof(float) * self->most * self->stride);
    self->sums = carve(area, &used, sizeof(float) * self->stride);
    self->powers = carve(area, &used, sizeof(float) * self->batch.band.windows);
    self->sorted = carve(area, &used, sizeof(float) * self->batch.band.windows);
    return used;
}

static void find_sources(onset_search *self) {
    band_state *band = self->band;
    begin_one_vector(self->vector, &band->model);
    list_onsets(self);
    /* Cells crowd toward the zenith, and reverberation does not. */
    float *areas = self->sums;
    float sky = 0;
    for (int cell = 0; cell < grid_cells(&band->request.grid); cell++) {
        float height =
            scans_both(&band->model.scan) ? cell_direction(&band->request.grid, cell).z : 0;
        sky += areas[cell] = sqrtf(at_least(1 - square(height), 0));
    }
    for (int i = 0; i < self->count; i++) {
        float *likelihood = self->table + (size_t)i * self->stride;
        scan_onset(self, &self->onsets[i], &band->request.grid, likelihood);
        for (int cell = 0; cell < grid_cells(&band->request.grid); cell++) {
            self->onsets[i].mean += likelihood[cell] * areas[cell] / sky;
        }
    }
    float share = 0;
    int most = (int)self->batch.band.plan->settings->max_sources;
    for (int cell;
         self->count > 0 && band->onset_count < most && (cell = best_cell(self, &share)) >= 0;) {
        place_source_near(self, cell, share, &band->from_onsets[band->onset_count]);
        fit_shares(self, ++band->onset_count);
    }
    if (band->onset_count > 0) {
        measure_sources(self);
    }
}

bool band_find_onsets(band_state *band) {
    onset_search self = {.band = band, .batch = *band->batch};
    self.stride = round_up(grid_cells(&band->request.grid), ROW_MULTIPLE);
    self.most = min_int(MOST_ONSETS, MOST_LIKELIHOODS / self.stride) / 2 * 2;
    /* An average spans frames, and has no onsets. */
    if (!self.batch.band.is_real || band->model.elements > MOST_ELEMENTS ||
        self.batch.band.windows < FEWEST_WINDOWS || self.most < FEWEST_WINDOWS ||
        self.batch.running != NULL) {
        return true;
    }
    self.batch.values = (complex32 *)band->bins->values(band->bins->context, band->error);
    if (self.batch.values == NULL) {
        return false;
    }
    if (!work_reserve(&band->memory->onsets, carve_search(&self, NULL))) {
        return error_no_memory(band->error);
    }
    carve_search(&self, band->memory->onsets.data);
    if (has_onsets(&self)) {
        find_sources(&self);
    }
    return true;
}
