/* From a frame's peaks to its answer: which are sources, how precise they are, and how strong. */
#ifndef DSP_MUSIC_SOURCES_H
#define DSP_MUSIC_SOURCES_H

#include "dsp/music/peaks.h"

/* The deviation of an angle about which nothing is known. */
#define WIDEST_SIGMA_DEG 103.9F

typedef struct {
    doa_source source;
    int peak;
    bool in_scan;
} candidate;

typedef struct {
    peak_list list;
    candidate *candidates;
    complex32 *coordinates; /* a row for each candidate: its steering vector in the subspace */
    complex32 *gram;
    int count;
} source_list;

PORTABLE size_t sources_scratch_bytes(const array_model *model) {
    size_t capacity = model->capacity;
    return sizeof(float) * null_scratch_floats(model) + sizeof(candidate) * capacity +
           sizeof(complex32) * 2 * capacity * capacity + sizeof(peak_alias) * MAX_ALIASES +
           (sizeof(peak) + sizeof(float)) * most_peaks(model);
}

TEAM source_list sources_in(const array_model *model, const subspace *signal, float aperture,
                            float *scratch) {
    source_list self;
    null_spectrum spectrum = {model, signal, aperture, scratch, scratch + 2 * model->pitch};
    self.list.spectrum = spectrum;
    self.candidates = (candidate *)(scratch + null_scratch_floats(model));
    self.coordinates = self.list.coordinates = (complex32 *)(self.candidates + model->capacity);
    self.gram = self.coordinates + model->capacity * model->capacity;
    self.list.aliases = (peak_alias *)(self.gram + model->capacity * model->capacity);
    self.list.peaks = (peak *)(self.list.aliases + MAX_ALIASES);
    self.list.likenesses = (float *)(self.list.peaks + most_peaks(model));
    self.count = self.list.count = self.list.alias_count = 0;
    return self;
}

TEAM float decibels(float ratio) {
    return 10 * log10f(ratio);
}

/* The sources' part of an eigenvalue. A fixed count can take in eigenvalues that have none. */
TEAM float signal_power(const subspace *signal, int k) {
    float value = at_least(signal->values[k], 1e-9F);
    return at_least(value - at_least(signal->noise, 0), 1e-3F * value);
}

/* How noise bears on the part of the subspace in which a steering vector lies. */
typedef struct {
    float faintness; /* noise over signal */
    float wander;    /* variance of the vector's error, along each axis of the noise subspace */
} exposure;

TEAM exposure exposure_of(const subspace *signal, const complex32 *coordinates) {
    exposure sum = {0, 0};
    float share = 1e-20F;
    for (int k = 0; k < signal->count; k++) {
        float part = complex_power(coordinates[k]);
        float faintness = signal->noise / signal_power(signal, k);
        sum.faintness += part * faintness;
        sum.wander += part * faintness * (1 + faintness);
        share += part;
    }
    sum.faintness /= share;
    sum.wander /= signal->snapshots;
    return sum;
}

/* The first-order error of MUSIC (Stoica and Nehorai, 1989). */
TEAM void set_sigmas(doa_source *source, const null_spectrum *spectrum, vec3 u,
                     const null_shape *shape, float wander) {
    const scan_region *scan = &spectrum->model->scan;
    float variance = wander / (2 * spectrum->model->precision_gain);
    /* At endfire the first order says nothing, and the sphere's own bend limits the error. */
    float radial = TWO_PI * spectrum->aperture * sqrtf(at_least(region_extent2(scan, u), 0));
    float bend = 1.25F * radial * sqrtf(variance);
    float first = at_least(shape->sharpness.first, 0) + bend;
    float second = at_least(shape->sharpness.second, 0) + bend;
    float shared = has_second_tangent(scan) ? square(shape->sharpness.cross) : 0;
    float level2 = scans_azimuth(scan) ? u.x * u.x + u.y * u.y : 1;
    float informations[2] = {(first - shared / at_least(second, 1e-30F)) * level2,
                             second - shared / at_least(first, 1e-30F)};
    float sigmas[2];
    for (int axis = 0; axis < 2; axis++) {
        float sigma = (float)DEGREES_PER_RADIAN * sqrtf(variance / informations[axis]);
        sigmas[axis] = isnan(variance) ? NAN : at_most(sigma, WIDEST_SIGMA_DEG);
    }
    source->azimuth_sigma_deg = scans_azimuth(scan) ? sigmas[0] : NAN;
    source->elevation_sigma_deg = scans_elevation(scan) ? sigmas[scans_azimuth(scan)] : NAN;
}

/* The largest misfit of a true source, as a share of the misfit of a direction taken at random. */
TEAM float misfit_allowed(const source_list *self, float best, float faintness) {
    const subspace *signal = self->list.spectrum.signal;
    /* The best peak is a source even on a badly calibrated array, unless it may be the sidelobe of
     * one beyond the scan. The others share its calibration. */
    float by_calibration = self->list.spectrum.model->scan.partial ? 0.35F : 0.8F;
    if (self->count > 0) {
        by_calibration = clamp(4 * best, 0.15F, 0.5F);
    }
    /* A faint source fits loosely, but must stay four deviations clear of chance. */
    float signals = (float)(signal->count - self->count);
    float noises = (float)(signal->live - signal->count);
    float chance_deviation = sqrtf(signals / (noises * (signals + noises + 1)));
    return at_least(at_most(2 * faintness, 1 - 4 * chance_deviation), by_calibration);
}

/* Noise can carry a source on the edge of the scan a little beyond it. */
TEAM bool lies_in_scan(const placement *place, const doa_source *source) {
    return place->beyond_azimuth_deg <= clamp(4 * source->azimuth_sigma_deg, 0.01F, 5) &&
           place->beyond_elevation_deg <= clamp(4 * source->elevation_sigma_deg, 0.01F, 5);
}

TEAM int peak_of_rank(const peak_list *list, int rank) {
    float index = 0;
    FOR_EACH(i, list->count) {
        index += peak_rank(list, i) == rank ? (float)i : 0;
    }
    return (int)team_sum(index);
}

/* Measures the best peaks, and keeps those that are sources. */
TEAM void sources_select(source_list *self) {
    const null_spectrum *spectrum = &self->list.spectrum;
    const array_model *model = spectrum->model;
    const subspace *signal = spectrum->signal;
    float best = 0;
    for (int rank = 0; rank < min_int(signal->count, self->list.count); rank++) {
        candidate found;
        found.peak = peak_of_rank(&self->list, rank);
        const peak *measured = &self->list.peaks[found.peak];
        complex32 *coordinates = self->coordinates + self->count * model->capacity;
        tangents along = region_tangents(&model->scan, measured->reported);
        null_shape shape = null_shape_at(spectrum, measured->reported, &along, coordinates);
        team_sync();
        exposure noise = exposure_of(signal, coordinates);
        float misfit = measured->misfit * (float)(signal->live - self->count) /
                       (float)(signal->live - signal->count);
        best = self->count == 0 ? misfit : best;
        bool kept = model->fixed_count > 0 || misfit <= misfit_allowed(self, best, noise.faintness);

        placement place = region_place(&model->scan, measured->reported);
        found.source.direction = place.angles;
        found.source.peak_db = -decibels(clamp(shape.value, 1e-12F, 1));
        found.source.snr_db = NAN;
        found.source.first_alias = found.source.alias_count = 0;
        set_sigmas(&found.source, spectrum, measured->reported, &shape, noise.wander);
        found.in_scan = lies_in_scan(&place, &found.source);
        if (team_leads()) {
            self->candidates[self->count] = found;
        }
        self->count += kept;
        team_sync();
    }
}

/* Replaces a positive definite matrix by its inverse, by Gauss-Jordan steps. */
TEAM void invert_in_place(complex32 *matrix, int size) {
    for (int p = 0; p < size; p++) {
        complex32 *pivot_row = matrix + p * size;
        float inverse = 1 / at_least(pivot_row[p].re, 1e-12F);
        team_sync();
        FOR_EACH(k, size) {
            pivot_row[k] = k == p ? complex_of(inverse, 0) : complex_scaled(pivot_row[k], inverse);
        }
        team_sync();
        FOR_EACH(i, size) {
            complex32 *row = matrix + i * size;
            complex32 minus = complex_of(-row[p].re, row[p].im);
            for (int k = 0; i != p && k < size; k++) {
                row[k] = complex_add_dot(k == p ? complex_of(0, 0) : row[k], minus, pivot_row[k]);
            }
        }
        team_sync();
    }
}

/* The powers are the diagonal of (C^H L^-1 C)^-1, for coordinates C and signal eigenvalues L. That
 * holds for correlated sources, and also while others in the subspace have not been found. */
TEAM void sources_weigh(const source_list *self) {
    const subspace *signal = self->list.spectrum.signal;
    int capacity = self->list.spectrum.model->capacity;
    int count = self->count;
    FOR_EACH(entry, count * count) {
        const complex32 *a = self->coordinates + entry / count * capacity;
        const complex32 *b = self->coordinates + entry % count * capacity;
        complex32 sum = complex_of(0, 0);
        for (int k = 0; k < signal->count; k++) {
            sum = complex_add_dot(sum, a[k], complex_scaled(b[k], 1 / signal_power(signal, k)));
        }
        self->gram[entry] = a == b ? complex_of(sum.re * (1 + 1e-6F), 0) : sum;
    }
    team_sync();
    invert_in_place(self->gram, count);
    FOR_EACH(s, count) {
        /* A direction that fits loosely is credited only with the power that a beam would get. */
        float share = 1 - self->list.peaks[self->candidates[s].peak].deepest.value;
        float power = clamp(self->gram[s * count + s].re * square(share), 1e-20F, 100);
        self->gram[s * count + s].re = power;
        self->candidates[s].source.snr_db = decibels(power / (signal->noise * (float)signal->live));
    }
    team_sync();
}

/* Writes the candidate's aliases from `first` on, and returns how many. */
TEAM int write_aliases(const source_list *self, const candidate *found, doa_direction *aliases) {
    int count = 0;
    for (int i = 0; i < self->list.alias_count; i++) {
        if (self->list.aliases[i].peak != found->peak) {
            continue;
        }
        placement place =
            region_place(&self->list.spectrum.model->scan, self->list.aliases[i].direction);
        if (lies_in_scan(&place, &found->source)) {
            aliases[count++] = place.angles;
        }
    }
    return count;
}

/* Writes the strongest sources in the scan, and returns how many. For the leader alone. */
TEAM int sources_write(const source_list *self, batch_findings out) {
    int written = 0;
    int aliases = 0;
    for (; written < self->list.spectrum.model->max_sources; written++) {
        candidate *strongest = NULL;
        float most = 0;
        for (int s = 0; s < self->count; s++) {
            float power = self->gram[s * self->count + s].re;
            if (self->candidates[s].in_scan && power > most) {
                strongest = &self->candidates[s];
                most = power;
            }
        }
        if (strongest == NULL) {
            break;
        }
        doa_source source = strongest->source;
        source.first_alias = aliases;
        source.alias_count = write_aliases(self, strongest, out.aliases + aliases);
        aliases += (int)source.alias_count;
        out.sources[written] = source;
        strongest->in_scan = false;
    }
    return written;
}

/* All that follows the scan. */
TEAM void find_sources(const array_model *model, const staged_frame *frame, const subspace *signal,
                       const grid_minimum *minima, int minimum_count, float *scratch,
                       batch_findings out) {
    source_list self = sources_in(model, signal, frame->aperture, scratch);
    if (signal->count > 0) {
        peaks_search(&self.list, &frame->grid, minima, minimum_count);
        sources_select(&self);
        sources_weigh(&self);
    }
    float length = 0;
    FOR_EACH(i, model->size) {
        length += subspace_weights(signal)[i] > 0 ? 1 / square(subspace_weights(signal)[i]) : 0;
    }
    /* The mean, over the channels, of the noise before the weights were applied. */
    float noise = signal->noise * signal->scale * team_sum(length) / (float)signal->live;
    if (team_leads()) {
        frame_summary summary = {decibels(noise) + frame->unit_db,
                                 (uint32_t)sources_write(&self, out)};
        *out.summaries = summary;
    }
}

#endif
