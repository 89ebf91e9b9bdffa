/* The blend of the bins' null spectra that a wideband peak is refined on. The teams of a crew share
 * out the bins, and each then goes on with the same sums, so that all take the same decisions. */
#ifndef DSP_WIDEBAND_BAND_NULL_H
#define DSP_WIDEBAND_BAND_NULL_H

#include "dsp/covariance/bins.h"
#include "dsp/wideband/refine.h"

/* A bin speaks for a direction only where its null spectrum is below this. */
#define WIDEST_BIN_NULL 0.5F
/* Neighbouring bins of a Hann window share noise, so together they count for about half. */
#define BINS_PER_INDEPENDENT 1.94F

typedef struct {
    null_spectrum top; /* the band as one spectrum, at its shortest wavelength */
    band_input in;
    int bins;
    float width;    /* of the votes: bins whose null is above it have none */
    uint32_t owner; /* a source's bit, to hear the bins that are its own; or 0, to hear open ones */
    bool shares_bins; /* the owner hears all the bins that it fits */
    float *exchange;  /* shared: CREW_SUMS floats for each team */
} band_spectrum;

enum { CREW_SUMS = 18 };

TEAM null_spectrum bin_spectrum(const band_spectrum *band, int bin) {
    null_spectrum spectrum = band->top;
    spectrum.signal = subspace_at(band->in.subspaces, spectrum.model, bin);
    spectrum.aperture = band->in.batch->frames[bin].aperture;
    return spectrum;
}

/* A bin is open while fewer sources fit it than it has dimensions. It is no source's own once more
 * do: it has not resolved them, and would pull them together. */
TEAM bool bin_speaks(const band_spectrum *band, int bin) {
    uint32_t claims = band->in.claims[bin];
    int spare = bin_spectrum(band, bin).signal->count - count_bits(claims);
    return band->owner == 0 ? spare > 0
                            : (spare >= 0 || band->shares_bins) && (claims & band->owner) != 0;
}

/* How well a direction fits one bin, from 0 to 1: Tukey's weight. It is 0 on the sidelobes, so a
 * tone in three bins shows beside a source that fills hundreds. */
TEAM float bin_vote(float null, float width) {
    float room = at_least(1 - null / width, 0);
    return room * room * room;
}

/* Replaces each team's sums by the crew's. */
TEAM void crew_sum(const band_spectrum *band, float sums[CREW_SUMS]) {
    crew_sync();
    for (int i = 0; i < CREW_SUMS; i++) {
        if (team_leads()) {
            band->exchange[crew_team() * CREW_SUMS + i] = sums[i];
        }
        sums[i] = 0;
    }
    crew_sync();
    FOR_ROLLED (team, crew_teams()) {
        for (int i = 0; i < CREW_SUMS; i++) {
            sums[i] += band->exchange[team * CREW_SUMS + i];
        }
    }
}

/* The null that noise alone leaves at a source, where the subspace wanders this much. */
TEAM float null_from_noise(const subspace *signal, float wander) {
    return (float)(signal->live - signal->count) * at_least(wander, 0);
}

/* Bins count by their precision, up to the point where an array's own errors take over. */
TEAM float bin_weight(const subspace *signal) {
    float faintness = signal->noise / signal_power(signal, signal->count - 1);
    return 1 /
           (1 + null_from_noise(signal, faintness * (1 + faintness) / signal->snapshots) / 0.003F);
}

/* Means over the bins that vote for a direction. */
typedef struct {
    float depth; /* of their own nulls */
    float aperture, aperture_spread;
} band_voters;

/* How deep the bin's own null nearby is, by a Newton step on the null's square root. With few noise
 * vectors some direction always fits, and the depth says nothing. */
TEAM float own_depth(const null_spectrum *spectrum, const null_shape *shape) {
    bool both = scans_both(&spectrum->model->scan);
    form2 sharp = {shape->sharpness.first, shape->sharpness.cross,
                   both ? shape->sharpness.second : 1};
    form2 inverse = {sharp.second, -sharp.cross, sharp.first};
    float drop = form_along(inverse, shape->slope[0], shape->slope[1]) /
                 (sharp.first * sharp.second - square(sharp.cross));
    bool telling = spectrum->signal->live - spectrum->signal->count > 1;
    return telling ? shape->value - clamp(drop, 0, shape->value) : shape->value;
}

TEAM void add_form(float sums[3], float weight, form2 form) {
    sums[0] += weight * form.first;
    sums[1] += weight * form.cross;
    sums[2] += weight * form.second;
}

TEAM form2 mean_form(const float sums[3], float share) {
    form2 form = {sums[0] * share, sums[1] * share, sums[2] * share};
    return form;
}

/* Its cost is the weight of the votes that the direction misses, and the rest is a mean over the
 * bins, each by how fast its vote changes. */
TEAM null_shape band_shape_at(const band_spectrum *band, vec3 u, const tangents *along,
                              band_voters *voters) {
    enum {
        COST,
        WEIGHT,
        VALUE,
        WANDER,
        DEPTH,
        APERTURE,
        APERTURE2,
        SLOPE,
        CURVATURE = SLOPE + 2,
        SHARPNESS = CURVATURE + 3,
        BEAM = SHARPNESS + 3
    };
    float sums[CREW_SUMS] = ZEROED;
    FOR_TEAMS (bin, band->bins) {
        null_spectrum spectrum = bin_spectrum(band, bin);
        if (!bin_speaks(band, bin)) {
            continue;
        }
        null_shape shape = null_shape_at(&spectrum, u, along, NULL);
        float worth = bin_weight(spectrum.signal);
        float width = at_most(band->width + 6 * null_from_noise(spectrum.signal, shape.wander),
                              WIDEST_BIN_NULL);
        float weight =
            worth * square(at_least(1 - shape.value / width, 0)) * WIDEST_BIN_NULL / width;
        sums[COST] += worth * (1 - bin_vote(shape.value, width));
        sums[WEIGHT] += weight;
        sums[VALUE] += weight * shape.value;
        sums[WANDER] +=
            square(weight) * shape.wander * (shape.sharpness.first + shape.sharpness.second);
        float aperture = spectrum.aperture / band->top.aperture;
        sums[DEPTH] += weight * own_depth(&spectrum, &shape);
        sums[APERTURE] += weight * aperture;
        sums[APERTURE2] += weight * square(aperture);
        sums[SLOPE] += weight * shape.slope[0];
        sums[SLOPE + 1] += weight * shape.slope[1];
        add_form(sums + CURVATURE, weight, shape.curvature);
        add_form(sums + SHARPNESS, weight, shape.sharpness);
        add_form(sums + BEAM, weight, shape.beam);
    }
    crew_sum(band, sums);

    float share = 1 / at_least(sums[WEIGHT], 1e-20F);
    null_shape shape = ZEROED;
    shape.cost = sums[COST];
    shape.value = sums[WEIGHT] > 0 ? sums[VALUE] * share : 1;
    shape.slope[0] = sums[SLOPE] * share;
    shape.slope[1] = sums[SLOPE + 1] * share;
    shape.curvature = mean_form(sums + CURVATURE, share);
    shape.sharpness = mean_form(sums + SHARPNESS, share);
    shape.beam = mean_form(sums + BEAM, share);
    shape.wander = sums[WANDER] * share / (sums[SHARPNESS] + sums[SHARPNESS + 2]) *
                   at_most((float)band->bins, BINS_PER_INDEPENDENT);
    voters->depth = sums[DEPTH] * share;
    voters->aperture = sums[APERTURE] * share * band->top.aperture;
    voters->aperture_spread =
        sqrtf(at_least(sums[APERTURE2] * share - square(sums[APERTURE] * share), 0)) *
        band->top.aperture;
    return shape;
}

#endif
