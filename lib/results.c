#include "lib/results.h"

#include "config/config.h"
#include "engine/results.h"
#include "lib/errors.h"
#include "proto/json.h"
#include "proto/text.h"

#include <sys/param.h>

/* What a frame has of its own. The rest is in a pattern, which frames in a row may share. */
typedef struct {
    float noise_db;
    uint32_t source_count;
    size_t pattern;
    result_place place;
} result_row;

typedef struct {
    doa_answer answer;
    size_t first_frame; /* sequence and index count up from it */
} result_pattern;

struct doad_results {
    char array_name[MAX_NAME_LENGTH + 1];
    uint32_t max_sources;
    size_t frames, pattern_count;
    work_buffer rows, patterns;
    result_store lists;
    arena additions; /* the patterns' bearings and tracks */
};

doad_results *doad_results_create(void) {
    return calloc(1, sizeof(doad_results));
}

void doad_results_destroy(doad_results *self) {
    if (self != NULL) {
        free(self->rows.data);
        free(self->patterns.data);
        results_release(&self->lists);
        arena_release(&self->additions);
    }
    free(self);
}

bool results_begin(doad_results *self, const char *array_name, uint32_t max_sources,
                   size_t frames) {
    memcpy(self->array_name, array_name, strlen(array_name) + 1);
    self->max_sources = max_sources;
    self->frames = self->pattern_count = 0;
    results_clear(&self->lists);
    arena_clear(&self->additions);
    return frames < SIZE_MAX / 2 / sizeof(result_pattern) &&
           work_reserve(&self->rows, sizeof(result_row) * frames);
}

static bool add_pattern(doad_results *self, const doa_answer *answer) {
    if (!work_reserve(&self->patterns, sizeof(result_pattern) * (self->pattern_count + 1))) {
        return false;
    }
    result_pattern *pattern = (result_pattern *)self->patterns.data + self->pattern_count++;
    pattern->answer = *answer;
    pattern->first_frame = self->frames;
    return answer->error.code != ERROR_NONE || !result_has_additions(&answer->result) ||
           result_move_lists(&pattern->answer.result, &self->additions);
}

static bool add_row(doad_results *self, batch_findings found) {
    result_row *row = (result_row *)self->rows.data + self->frames++;
    *row = (result_row){
        found.summaries->noise_db, found.summaries->source_count, self->pattern_count - 1, {0}};
    doa_result unused;
    return results_keep(&self->lists, found, &unused, &row->place);
}

bool results_add(doad_results *self, const doa_answer *answers, size_t count) {
    static const doa_source NO_SOURCES[1];
    static const doa_direction NO_ALIASES[1];
    static const doa_result NO_RESULT = {
        .noise_db = NAN, .sources = NO_SOURCES, .aliases = NO_ALIASES};
    for (const doa_answer *answer = answers; answer < answers + count; answer++) {
        const doa_result *result = answer->error.code == ERROR_NONE ? &answer->result : &NO_RESULT;
        frame_summary summary = {result->noise_db, result->source_count};
        batch_findings found = {&summary, (doa_source *)result->sources,
                                (doa_direction *)result->aliases};
        if (!add_pattern(self, answer) || !add_row(self, found)) {
            return false;
        }
    }
    return true;
}

bool results_add_found(doad_results *self, const doa_answer *first, batch_findings found,
                       const array_model *model, int count) {
    enum { AHEAD = 8 }; /* a GPU wrote them, so none is in the cache */
    bool added = self->frames > 0 || add_pattern(self, first);
    for (int i = 0; added && i < count; i++) {
        const char *later =
            (char *)findings_of_frame(found, model, MIN(i + AHEAD, count - 1)).sources;
        __builtin_prefetch(later);
        __builtin_prefetch(later + sizeof(doa_source));
        __builtin_prefetch(later + 2 * sizeof(doa_source) - 1);
        added = add_row(self, findings_of_frame(found, model, i));
    }
    return added;
}

size_t results_seek(doad_results *self, size_t frame) {
    size_t was = self->frames;
    self->frames = frame;
    return was;
}

static const result_row *row_of(const doad_results *self, size_t frame) {
    return (const result_row *)self->rows.data + frame;
}

static const result_pattern *pattern_of(const doad_results *self, size_t frame) {
    return (const result_pattern *)self->patterns.data + row_of(self, frame)->pattern;
}

size_t doad_results_frames(const doad_results *self) {
    return self->frames;
}

uint32_t doad_results_max_sources(const doad_results *self) {
    return self->max_sources;
}

uint32_t doad_results_count(const doad_results *self, size_t frame) {
    return row_of(self, frame)->source_count;
}

static double if_known(double value) {
    return is_known(value) ? value : NAN;
}

double doad_results_noise_db(const doad_results *self, size_t frame) {
    return if_known(row_of(self, frame)->noise_db);
}

static double value_of(const doa_answer *answer, const doa_source *source, uint32_t rank,
                       doad_key key) {
    const doa_result *result = &answer->result;
    switch (key) {
    case DOAD_AZIMUTH_DEG:
        return source->direction.azimuth_deg == -180 ? 180 : source->direction.azimuth_deg;
    case DOAD_ELEVATION_DEG:
        return source->direction.elevation_deg;
    case DOAD_AZIMUTH_SIGMA_DEG:
        return if_known(source->azimuth_sigma_deg);
    case DOAD_ELEVATION_SIGMA_DEG:
        return if_known(source->elevation_sigma_deg);
    case DOAD_SNR_DB:
        return if_known(source->snr_db);
    case DOAD_PEAK_DB:
        return if_known(source->peak_db);
    case DOAD_BEARING_DEG:
        return answer_sighting(answer, source->direction, result->source_bearings, rank)
            .compass.bearing_deg;
    case DOAD_ALTITUDE_DEG:
        return result->source_bearings != NULL ? result->source_bearings[rank].altitude_deg : NAN;
    case DOAD_TRACK:
        return result_track_of(result, rank) == NO_TRACK ? NAN
                                                         : (double)result_track_of(result, rank);
    case DOAD_FREQUENCY_HZ:
        return source->frequency_hz;
    case DOAD_BANDWIDTH_HZ:
        return source->bandwidth_hz;
    case DOAD_BAND:
        return source->band == NO_BAND ? NAN : (double)source->band;
    default:
        return NAN;
    }
}

double doad_results_value(const doad_results *self, size_t frame, uint32_t source, doad_key key) {
    const result_row *row = row_of(self, frame);
    if (source >= row->source_count) {
        return NAN;
    }
    doa_result result;
    results_point(&self->lists, row->place, &result);
    return value_of(&pattern_of(self, frame)->answer, &result.sources[source], source, key);
}

uint32_t doad_results_track_count(const doad_results *self, size_t frame) {
    const doa_answer *answer = &pattern_of(self, frame)->answer;
    return answer->error.code == ERROR_NONE ? answer->result.track_count : 0;
}

double doad_results_track_value(const doad_results *self, size_t frame, uint32_t index,
                                doad_key key) {
    if (index >= doad_results_track_count(self, frame)) {
        return NAN;
    }
    const doa_track *known = &pattern_of(self, frame)->answer.result.tracks[index];
    switch (key) {
    case DOAD_AZIMUTH_DEG:
        return known->sighting.direction.azimuth_deg <= -180
                   ? 180
                   : known->sighting.direction.azimuth_deg;
    case DOAD_ELEVATION_DEG:
        return known->sighting.direction.elevation_deg;
    case DOAD_AZIMUTH_SIGMA_DEG:
        return known->azimuth_sigma_deg;
    case DOAD_ELEVATION_SIGMA_DEG:
        return known->elevation_sigma_deg;
    case DOAD_BEARING_DEG:
        return known->sighting.compass.bearing_deg;
    case DOAD_ALTITUDE_DEG:
        return known->sighting.compass.altitude_deg;
    case DOAD_FREQUENCY_HZ:
        return known->frequency_hz;
    case DOAD_TRACK:
        return (double)known->id;
    case DOAD_AZIMUTH_RATE_DPS:
        return known->azimuth_rate_dps;
    case DOAD_ELEVATION_RATE_DPS:
        return known->elevation_rate_dps;
    case DOAD_AGE_S:
        return known->age_s;
    case DOAD_COASTING:
        return known->coasting;
    default:
        return NAN;
    }
}

bool doad_results_error(const doad_results *self, size_t frame, doad_error *error) {
    const doa_error *cause = &pattern_of(self, frame)->answer.error;
    return cause->code != ERROR_NONE && !fail_with(cause, error);
}

size_t doad_results_json(const doad_results *self, size_t frame, char *text, size_t capacity) {
    const result_row *row = row_of(self, frame);
    const result_pattern *pattern = pattern_of(self, frame);
    doa_answer answer = pattern->answer;
    answer.array_name = self->array_name;
    answer.frame.sequence += frame - pattern->first_frame;
    answer.index += frame - pattern->first_frame;
    answer.result.noise_db = row->noise_db;
    answer.result.source_count = row->source_count;
    results_point(&self->lists, row->place, &answer.result);
    char whole[ANSWER_JSON_MAX_BYTES];
    size_t bytes = answer_write_json(&answer, whole);
    if (capacity > 0) {
        *(char *)mempcpy(text, whole, MIN(bytes, capacity - 1)) = '\0';
    }
    return bytes;
}
