/* From a wideband frame's spectrum to its answer. docs/accuracy.md explains which peaks count. */
#ifndef DSP_WIDEBAND_BAND_SOURCES_H
#define DSP_WIDEBAND_BAND_SOURCES_H

#include "dsp/wideband/band_search.h"
#include "dsp/wideband/report.h"

/* Sums over the bins, for one peak. */
enum { ACTIVE_BINS, FITTING_BINS, SHARP_BINS, SHARP_EVIDENCE, SOURCE_POWER };

PORTABLE size_t band_team_bytes(const array_model *model) {
    return round_up((int)(sizeof(float) * null_scratch_floats(model) +
                          sizeof(candidate) * MAX_SOURCES + sizeof(float) * most_peaks(model) +
                          peaks_scratch_bytes(model)),
                    64);
}

PORTABLE size_t band_scratch_bytes(const array_model *model, int teams) {
    return (band_team_bytes(model) + sizeof(float) * CREW_SUMS) * teams;
}

/* Adds what one bin says of a direction, beyond what the sources found so far explain.
 * Returns whether the direction fits the bin at all. */
TEAM bool add_testimony(const null_spectrum *spectrum, vec3 u, const peak_list *list,
                        const candidate *kept, int count, bool open, float width,
                        float sums[CREW_SUMS]) {
    const subspace *signal = spectrum->signal;
    tangents along = region_tangents(&spectrum->model->scan, u);
    null_shape shape = null_shape_at(spectrum, u, &along, NULL);
    sums[ACTIVE_BINS] += 1;
    float from_noise = null_from_noise(signal, shape.wander);
    float allowed = at_most(0.3F * width + 3 * from_noise, WIDEST_BIN_NULL);
    if (shape.value > allowed) {
        return false;
    }
    float unexplained = 1;
    FOR_ROLLED (s, count) {
        vec3 other = list->peaks[kept[s].peak].reported;
        unexplained = at_most(1 - null_likeness(spectrum, u, other), unexplained);
    }
    float scale = (float)signal->live /
                  ((float)(signal->live - signal->count) * at_least(unexplained, 1e-4F));
    if (!open || shape.value * scale > 0.15F + 3 * from_noise) {
        return true;
    }
    float excess = 1 / at_least(shape.faintness, 1e-7F);
    float edge =
        at_least(square(1 + sqrtf((float)signal->live / signal->snapshots)) * 1.1F - 1, 0.25F);
    sums[FITTING_BINS] += 1;
    /* With one noise vector left, some direction always fits closely. */
    bool sharp = shape.value * scale <= 0.02F + 3 * from_noise &&
                 (count == 0 || signal->live - signal->count > 1);
    sums[SHARP_BINS] += sharp;
    sums[SHARP_EVIDENCE] += sharp ? at_least(excess / edge - 1, 0) : 0;
    sums[SOURCE_POWER] += excess * (1 - shape.value) / (float)signal->live *
                          at_least(channel_power(spectrum->model, signal, signal->noise), 0);
    return true;
}

/* Noise passes the count in about one bin of 500, barely. A source either fits many bins, or fits a
 * few closely and stands well clear there. */
TEAM bool band_is_source(const band_spectrum *band, const float sums[CREW_SUMS]) {
    float by_chance = at_most(0.9F * (float)band->bins, 3 + 0.015F * (float)band->bins);
    bool broad = sums[FITTING_BINS] >= at_least(0.15F * sums[ACTIVE_BINS], by_chance);
    bool counted = band->top.model->fixed_count > 0 && sums[FITTING_BINS] > 0;
    bool tonal = sums[SHARP_EVIDENCE] >= 1.2F * by_chance && sums[SHARP_BINS] >= 2;
    return broad || counted || tonal;
}

/* Hears the bins on a peak. If it is a source, it joins the `count` that are kept, and claims the
 * bins that it fits. */
TEAM bool band_try(const band_spectrum *band, const peak_list *list, int index, candidate *kept,
                   int count) {
    uint32_t bit = 1U << count;
    float sums[CREW_SUMS] = ZEROED;
    FOR_TEAMS (bin, band->bins) {
        null_spectrum spectrum = bin_spectrum(band, bin);
        bool open = bin_speaks(band, bin);
        if (spectrum.signal->count > 0 &&
            add_testimony(&spectrum, list->peaks[index].reported, list, kept, count, open,
                          band->width, sums) &&
            team_leads()) {
            band->in.claims[bin] |= bit;
        }
    }
    crew_sum(band, sums);
    bool is_source = band_is_source(band, sums);
    if (team_leads()) {
        kept[count].peak = index;
        kept[count].power = sums[SOURCE_POWER];
        FOR_TEAMS (bin, is_source ? 0 : band->bins) {
            band->in.claims[bin] &= ~bit;
        }
    }
    crew_sync();
    return is_source;
}

/* On a small array one source's lobe can cover another that is in few bins. So the search goes on
 * in the bins that are still open, for as long as it finds more. Returns the sources' count. */
TEAM int band_select(band_spectrum *band, peak_list *list, float *widths, candidate *kept) {
    int count = 0;
    for (int index = 0, before = -1; count > before;) {
        before = count;
        band_search(band, list, widths);
        for (; index < list->count && count < MAX_SOURCES; index++) {
            band->width = widths[index];
            count += band_try(band, list, index, kept, count);
        }
    }
    return count;
}

/* A close pair first shows as a peak between the two, and its second is then found to one side. So
 * a source starts from its place, moved away from any other that is within its beam. */
TEAM vec3 away_from_others(const peak_list *list, const candidate *kept, int count, vec3 u) {
    vec3 step = {0, 0, 0};
    FOR_ROLLED (s, count) {
        vec3 other = list->peaks[kept[s].peak].reported;
        step =
            vec3_plus(step, phase_apart2(list, u, other) < 1 ? 0.5F : 0, vec3_plus(u, -1, other));
    }
    return region_move(&list->spectrum.model->scan, u, step);
}

/* Refines a source once more, on the bins that are its own, or else on all that it fits. */
TEAM void band_measure(band_spectrum band, const peak_list *list, candidate *kept, int count,
                       int source) {
    const scan_region *scan = &band.top.model->scan;
    peak *found = &list->peaks[kept[source].peak];
    band.owner = 1U << source;
    band_voters voters;
    refined_null bottom =
        band_refine(&band, away_from_others(list, kept, count, found->reported), &voters);
    bool has_own = bottom.value < WIDEST_BIN_NULL;
    vec3 u = vec3_dot(found->reported, scan->mirror) < 0 ? region_mirrored(scan, bottom.direction)
                                                         : bottom.direction;
    u = has_own ? u : found->reported;
    band.shares_bins = !has_own;
    band.width = WIDEST_BIN_NULL;
    tangents along = region_tangents(scan, u);
    null_shape shape = band_shape_at(&band, u, &along, &voters);
    candidate measured = candidate_of(list, kept[source].peak, u, &shape);
    measured.power = kept[source].power;
    team_sync();
    if (team_leads()) {
        found->reported = u;
        FOR_ROLLED (earlier, source) {
            /* Two peaks that end in one place were one source, heard in different bins. */
            if (measured.in_scan &&
                phase_apart2(list, u, list->peaks[kept[earlier].peak].reported) < square(0.05F)) {
                kept[earlier].power += measured.power;
                measured.in_scan = false;
            }
        }
        kept[source] = measured;
    }
    team_sync();
}

/* Clears the claims, sums the noise over the bins, and takes the channels' weights from one that
 * has a source. */
TEAM float band_survey(band_spectrum *band) {
    float sums[CREW_SUMS] = ZEROED;
    FOR_TEAMS (bin, band->bins) {
        const subspace *signal = bin_spectrum(band, bin).signal;
        sums[0] += signal->live > 0 ? channel_power(band->top.model, signal, signal->noise) : 0;
        if (team_leads()) {
            band->in.claims[bin] = 0;
        }
    }
    crew_sum(band, sums);
    float last = 0;
    FOR_EACH (bin, band->bins) {
        last = bin_spectrum(band, bin).signal->count > 0 ? (float)bin : last;
    }
    band->top.signal = bin_spectrum(band, (int)team_max(last)).signal;
    return sums[0] > 0 ? sums[0] : NAN;
}

/* All that follows the bins' scans. The whole crew calls it, and only
 * the first team's leader gets the summary. */
TEAM frame_summary find_band_sources(const array_model *model, const band_input *in, float *scratch,
                                     batch_findings out) {
    const frame_batch *batch = in->batch;
    float *own = (float *)((char *)scratch + band_team_bytes(model) * crew_team());
    float bins = (float)batch->band.bins;
    band_spectrum band = {
        {model, NULL, band_aperture(&batch->band, bins - 1), own, own + 2 * model->pitch},
        *in,
        batch->band.bins,
        WIDEST_BIN_NULL,
        0,
        false,
        (float *)((char *)scratch + band_team_bytes(model) * crew_teams())};
    float noise = band_survey(&band);
    candidate *kept = (candidate *)(own + null_scratch_floats(model));
    float *widths = (float *)(kept + MAX_SOURCES);
    peak_list list = peaks_in(band.top, widths + most_peaks(model));
    int count = band_select(&band, &list, widths, kept);
    FOR_ROLLED (source, count) {
        band_measure(band, &list, kept, count, source);
    }

    frame_summary summary = {decibels(noise / bins) + batch->frames->unit_db, 0};
    if (crew_team() == 0 && team_leads()) {
        summary.source_count = write_sources(&list, kept, count, noise, out);
    }
    return summary;
}

#endif
