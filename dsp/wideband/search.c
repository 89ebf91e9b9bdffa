/* Searches each of a frame's bands in turn, and reports the strongest sources of each. */
#include "dsp/covariance/band.h"
#include "dsp/cpu/blas_room.h"
#include "dsp/music/sky.h"
#include "dsp/wideband/state.h"

/* The evidence of neighbouring bins is correlated, which spreads its sums by about this factor. */
#define CORRELATION_MARGIN 1.3F

/* The strongest sources of all the bands so far. */
typedef struct {
    measured_source sources[MAX_SOURCES];
    vec3 aliases[MAX_ALIASES + MAX_SOURCES];
    int count, alias_count;
    double noise;
} band_findings;

static int count_in_band(const band_findings *kept, int band) {
    int count = 0;
    for (int i = 0; i < kept->count; i++) {
        count += kept->sources[i].reported.band == band;
    }
    return count;
}

/* Where a band's next source goes: a free place, that of a weaker source, or -1. In a full result,
 * each band keeps as many as the user wants at least. */
static int next_place(const band_findings *kept, const array_settings *settings, int band,
                      double power) {
    int least = max_int((int)settings->sources, (int)settings->min_sources);
    int in_band = count_in_band(kept, band);
    bool has_room = in_band < (int)settings->max_sources;
    if (has_room && kept->count < MAX_SOURCES) {
        return kept->count;
    }
    int place = -1;
    double weakest = in_band < least ? INFINITY : power;
    for (int i = 0; i < kept->count; i++) {
        int other = kept->sources[i].reported.band;
        bool may_go =
            other == band ? in_band >= least : has_room && count_in_band(kept, other) > least;
        if (may_go && kept->sources[i].power < weakest) {
            weakest = kept->sources[i].power;
            place = i;
        }
    }
    return place;
}

static bool keep_source(band_state *self, const band_source *source, band_findings *kept) {
    const band_layout *band = &self->batch->band;
    const array_settings *settings = band->plan->settings;
    int number =
        settings->band_hz.is_list || settings->offset_hz.is_list ? self->frames->band : NO_BAND;
    int place = next_place(kept, settings, number, source->power);
    if (!(source->power > 0) || place < 0) {
        return true;
    }
    vec3 directions[MAX_ALIASES + 1];
    int listed = band_list_aliases(self, source, directions, 1 + MAX_ALIASES - kept->alias_count);
    measured_source found = {.power = (float)source->power,
                             .first_alias = kept->alias_count,
                             .alias_end = kept->alias_count + listed - 1};
    if (listed == 0 || !place_source(&self->model.scan, directions[0], source->variances[0],
                                     source->variances[1], &found.reported)) {
        return listed > 0;
    }
    double middle = source->place / source->power;
    found.shown = true;
    found.reported.snr_db = decibels((float)(source->power / (self->noise + self->closed_noise)));
    found.reported.peak_db = -decibels(clamp(source->null, ROUNDING_RESIDUAL, 1));
    found.reported.frequency_hz = band->zero_hz + middle * band->bin_hz;
    /* That of an even spectrum with the same spread, and at least a bin. */
    double bins = sqrt(1 + 12 * fmax(source->place2 / source->power - middle * middle, 0));
    found.reported.bandwidth_hz = (float)(band->bin_hz * fmin(bins, self->request.bins));
    found.reported.band = number;
    memcpy(kept->aliases + kept->alias_count, directions + 1, sizeof *directions * (listed - 1));
    kept->alias_count = found.alias_end;
    kept->sources[place] = found;
    kept->count = max_int(place + 1, kept->count);
    return true;
}

static bool search_band(band_state *self, band_findings *kept) {
    bin_request *request = &self->request;
    const staged_frame *last = self->frames + request->bins - 1;
    request->top_aperture = band_aperture(&self->batch->band, last->fft_bin);
    request->grid = grid_of_sky(&self->model.scan, &last->grid, request->top_aperture);
    if ((double)grid_cells(&request->grid) * request->bins > MOST_BIN_VALUES) {
        request->grid = last->grid;
    }
    if (!work_reserve(&self->memory->members, sizeof(bin_members) * request->bins)) {
        return error_no_memory(self->error);
    }
    self->members = memset(self->memory->members.data, 0, sizeof(bin_members) * request->bins);
    request->credit = CORRELATION_MARGIN * logf(scan_looks(&self->model.scan, &request->grid) *
                                                (float)self->batch->band.bins / FALSE_ALARM);
    if (!blas_enter()) {
        return error_no_memory(self->error);
    }
    bool found = band_find_onsets(self) && band_find_steady(self);
    blas_leave();
    for (int source = 0; found && source < self->onset_count; source++) {
        found = keep_source(self, &self->from_onsets[source], kept);
    }
    for (int source = 0; found && source < request->count; source++) {
        found =
            band_hears_in_onsets(self, source) || keep_source(self, &self->fitted[source], kept);
    }
    kept->noise += self->noise + self->closed_noise;
    return found;
}

bool band_search(const frame_batch *batch, const band_bins *bins, band_memory *memory,
                 batch_findings out, doa_error *error) {
    const array_model *planned = &batch->band.plan->model;
    band_findings kept = {.count = 0};
    for (int first = 0; first < batch->band.bins;) {
        const staged_frame *frames = batch->frames + first;
        band_state self = {batch,
                           bins,
                           memory,
                           model_at(planned, band_aperture(&batch->band, frames->last_in_band)),
                           .request = {.first_bin = first,
                                       .bins = frames->last_in_band - frames->first_in_band + 1},
                           .frames = frames,
                           .error = error};
        if (!search_band(&self, &kept)) {
            return false;
        }
        first += self.request.bins;
    }
    for (int source = 0; source < kept.count; source++) {
        write_source(&planned->scan, kept.sources, kept.count, source, kept.aliases,
                     planned->max_sources, out);
    }
    float noise = kept.noise > 0 ? (float)(kept.noise / batch->band.bins) : NAN;
    *out.summaries =
        (frame_summary){decibels(noise) + batch->frames->unit_db, (uint32_t)kept.count};
    return true;
}

void band_memory_release(band_memory *self) {
    free(self->members.data);
    free(self->sums.data);
    free(self->onsets.data);
    free(self->scratch.data);
}
