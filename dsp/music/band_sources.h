/* From a wideband frame's spectrum to its answer. docs/accuracy.md explains which peaks count. */
#ifndef DSP_MUSIC_BAND_SOURCES_H
#define DSP_MUSIC_BAND_SOURCES_H

#include "dsp/music/band_null.h"
#include "dsp/music/cells.h"
#include "dsp/music/report.h"

/* Sums over the bins, for one peak. */
enum { ACTIVE_BINS, FITTING_BINS, SHARP_EVIDENCE, SOURCE_POWER };

PORTABLE size_t band_team_bytes(const array_model *model) {
    return round_up((int)(sizeof(float) * null_scratch_floats(model) +
                          sizeof(candidate) * most_peaks(model) + peaks_scratch_bytes(model)),
                    64);
}

PORTABLE size_t band_scratch_bytes(const array_model *model, int teams) {
    return (band_team_bytes(model) + sizeof(float) * CREW_SUMS) * teams;
}

TEAM refined_null band_refine(const band_spectrum *band, vec3 start) {
    const scan_region *scan = &band->top.model->scan;
    descent walk = descent_from(&band->top, start);
    walk.settled /= 10; /* the weights move with each step, so it closes in more slowly */
    null_shape found;
    do {
        found = band_shape_at(band, walk.trial, &walk.trial_along);
    } while (found.value < 1 && descent_step(&walk, scan, &found));
    refined_null bottom = descent_end(&walk, scan);
    bottom.value = walk.shape.cost < INFINITY ? bottom.value : 1;
    return bottom;
}

/* Lists the peaks from the one with the most votes, each followed by its close neighbours. */
TEAM void band_search(const band_spectrum *band, peak_list *list, const scanned_grid *scanned) {
    const array_model *model = band->top.model;
    grid_minimum minimum = before_grid_minima();
    FOR_ROLLED (tries, MAX_ALIASES) {
        peak *last = list->count > 0 ? &list->peaks[list->count - 1] : NULL;
        vec3 start;
        if (last != NULL && last->sides_left > 0) {
            start = peak_next_side(list, last);
        } else {
            minimum = next_grid_minimum(scanned, minimum);
            if (!(minimum.value < -0.1F)) {
                return;
            }
            start = minimum_direction(scanned->grid, scanned->spectrum, minimum.cell);
        }
        refined_null bottom = band_refine(band, start);
        if (bottom.value < WIDEST_BIN_NULL) {
            peaks_offer(list, bottom);
        }
        if (list->count == most_peaks(model)) {
            return;
        }
    }
}

/* Adds what one bin says of a direction, beyond what the sources found so far explain. */
TEAM void add_testimony(const null_spectrum *spectrum, vec3 u, const peak_list *list,
                        const candidate *kept, int count, float sums[CREW_SUMS]) {
    const subspace *signal = spectrum->signal;
    tangents along = region_tangents(&spectrum->model->scan, u);
    null_shape shape = null_shape_at(spectrum, u, &along, NULL);
    sums[ACTIVE_BINS] += 1;
    if (shape.value >= WIDEST_BIN_NULL) {
        return;
    }
    float unexplained = 1;
    FOR_ROLLED (s, count) {
        vec3 other = list->peaks[kept[s].peak].reported;
        unexplained = at_most(1 - null_likeness(spectrum, u, other), unexplained);
    }
    float scale = (float)signal->live /
                  ((float)(signal->live - signal->count) * at_least(unexplained, 1e-4F));
    float from_noise = null_from_noise(signal, shape.wander);
    if (shape.value * scale > clamp(0.15F + 3 * from_noise, 0, 0.6F)) {
        return;
    }
    float excess = 1 / at_least(shape.faintness, 1e-7F);
    float edge =
        at_least(square(1 + sqrtf((float)signal->live / signal->snapshots)) * 1.1F - 1, 0.25F);
    sums[FITTING_BINS] += 1;
    sums[SHARP_EVIDENCE] += shape.value * scale <= 0.02F + 3 * from_noise ? excess / edge : 0;
    sums[SOURCE_POWER] += excess * (1 - shape.value) / (float)signal->live *
                          at_least(channel_noise(spectrum->model, signal), 0);
}

/* Noise passes the count in about one bin of 500, barely. A source either fits many bins, or fits a
 * few closely and stands well clear there. */
TEAM bool band_is_source(const band_spectrum *band, const float sums[CREW_SUMS]) {
    float by_chance = at_most(0.9F * (float)band->bins, 3 + 0.015F * (float)band->bins);
    bool broad = sums[FITTING_BINS] >= at_least(0.15F * sums[ACTIVE_BINS], by_chance);
    bool counted = band->top.model->fixed_count > 0 && sums[FITTING_BINS] > 0;
    return broad || counted || sums[SHARP_EVIDENCE] >= 1.2F * by_chance;
}

/* Returns how many of the peaks are sources. */
TEAM int band_select(const band_spectrum *band, const peak_list *list, candidate *kept) {
    const array_model *model = band->top.model;
    int count = 0;
    FOR_ROLLED (index, list->count) {
        vec3 u = list->peaks[index].reported;
        float sums[CREW_SUMS] = ZEROED;
        FOR_TEAMS (bin, band->bins) {
            null_spectrum spectrum = bin_spectrum(band, bin);
            if (spectrum.signal->count > 0) {
                add_testimony(&spectrum, u, list, kept, count, sums);
            }
        }
        crew_sum(band, sums);
        if (band_is_source(band, sums)) {
            tangents along = region_tangents(&model->scan, u);
            null_shape shape = band_shape_at(band, u, &along);
            candidate found = candidate_of(list, index, &shape);
            found.power = sums[SOURCE_POWER];
            if (team_leads()) {
                kept[count] = found;
            }
            count++;
            team_sync();
        }
    }
    return count;
}

/* Sums the noise over the bins, and takes the channels' weights from one that has a source. */
TEAM float band_survey(band_spectrum *band) {
    float sums[CREW_SUMS] = ZEROED;
    FOR_TEAMS (bin, band->bins) {
        const subspace *signal = bin_spectrum(band, bin).signal;
        sums[0] += signal->live > 0 ? channel_noise(band->top.model, signal) : 0;
    }
    crew_sum(band, sums);
    float last = 0;
    FOR_EACH (bin, band->bins) {
        last = bin_spectrum(band, bin).signal->count > 0 ? (float)bin : last;
    }
    band->top.signal = bin_spectrum(band, (int)team_max(last)).signal;
    return sums[0] > 0 ? sums[0] : NAN;
}

/* All that follows the scan, whose values are the negated votes. The whole crew calls it, and only
 * the first team's leader gets the summary. */
TEAM frame_summary find_band_sources(const array_model *model, const frame_batch *batch,
                                     const void *subspaces, const scanned_grid *scanned,
                                     float *scratch, batch_findings out) {
    float *own = (float *)((char *)scratch + band_team_bytes(model) * crew_team());
    float bins = (float)batch->band.bins;
    band_spectrum band = {
        {model, NULL, band_aperture(&batch->band, bins - 1), own, own + 2 * model->pitch},
        batch->frames,
        subspaces,
        batch->band.bins,
        (float *)((char *)scratch + band_team_bytes(model) * crew_teams())};
    float noise = band_survey(&band);
    candidate *kept = (candidate *)(own + null_scratch_floats(model));
    peak_list list = peaks_in(band.top, kept + most_peaks(model));
    list.other_aperture = band_aperture(&batch->band, 0.382F * (bins - 1));
    band_search(&band, &list, scanned);
    int count = band_select(&band, &list, kept);

    frame_summary summary = {decibels(noise / bins) + batch->frames->unit_db, 0};
    if (crew_team() == 0 && team_leads()) {
        summary.source_count = write_sources(&list, kept, count, noise, out);
    }
    return summary;
}

#endif
