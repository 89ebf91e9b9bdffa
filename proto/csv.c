/* Every cell is written with a comma behind it; ending a row takes the last back. */
#include "proto/csv.h"

#include "proto/text.h"

const char ANSWER_CSV_HEADER[] =
    "array,sequence,time_ns,tag,frequency_hz,noise_db,source,azimuth_deg,elevation_deg,bearing_deg,"
    "azimuth_sigma_deg,elevation_sigma_deg,snr_db,peak_db,aliases,code,error,"
    "altitude_deg,source_frequency_hz,bandwidth_hz,band,"
    "track,track_azimuth_deg,track_elevation_deg,track_bearing_deg,track_altitude_deg,"
    "track_azimuth_sigma_deg,track_elevation_sigma_deg,azimuth_rate_dps,elevation_rate_dps,age_s,"
    "coasting,track_aliases\n";

enum {
    LEVEL_CELLS = 2,
    SOURCE_CELLS = 9,
    ERROR_CELLS = 2,
    LATER_SOURCE_CELLS = 4,
    TRACK_CELLS = 12
};
enum { NO_SOURCE = MAX_SOURCES };

static char *empty_cells(char *out, size_t count) {
    return (char *)memset(out, ',', count) + count;
}

static char *end_row(char *out) {
    out[-1] = '\n';
    return out;
}

/* A spreadsheet would run a cell that starts like a formula. The apostrophe keeps it text. */
static char *text_cell(char *out, const char *text) {
    out = put(out, *text && strchr("=+-@\t\r", *text) ? "\"'" : "\"");
    for (; *text; text++) {
        if (*text == '"')
            *out++ = '"';
        *out++ = *text;
    }
    return put(out, "\",");
}

static char *number_cell(char *out, double value, unsigned decimals) {
    return comma(is_known(value) ? put_rounded(out, value, decimals) : out);
}

static char *frame_cells(char *out, const doa_answer *answer) {
    out = text_cell(out, answer->array_name ? answer->array_name : "");
    out = comma(decimal_unsigned(out, answer->frame.sequence));
    out = comma(decimal_fixed(out, answer->frame.time_ns, 0));
    out = comma(decimal_unsigned(out, answer->frame.tag));
    if (answer->error.code != ERROR_NONE)
        return empty_cells(out, LEVEL_CELLS);
    out = comma(isfinite(answer->frequency_hz) ? put_hertz(out, answer->frequency_hz) : out);
    return number_cell(out, answer->result.noise_db, LEVEL_DECIMALS);
}

static char *direction_cells(char *out, doa_sighting seen) {
    double azimuth_deg = seen.direction.azimuth_deg;
    double bearing_deg = seen.compass.bearing_deg;
    out = comma(is_known(azimuth_deg) ? put_azimuth(out, azimuth_deg) : out);
    out = number_cell(out, seen.direction.elevation_deg, ANGLE_DECIMALS);
    return comma(is_known(bearing_deg) ? put_bearing(out, bearing_deg) : out);
}

static char *source_cells(char *out, const doa_answer *answer, uint32_t rank) {
    const doa_source *source = &answer->result.sources[rank];
    out = direction_cells(comma(decimal_unsigned(out, rank)), answer_source(answer, rank));
    out = number_cell(out, source->azimuth_sigma_deg, ANGLE_DECIMALS);
    out = number_cell(out, source->elevation_sigma_deg, ANGLE_DECIMALS);
    out = number_cell(out, source->snr_db, LEVEL_DECIMALS);
    out = number_cell(out, source->peak_db, LEVEL_DECIMALS);
    return comma(decimal_unsigned(out, source->alias_count));
}

static char *error_cells(char *out, const doa_error *error) {
    if (error->code == ERROR_NONE)
        return empty_cells(out, ERROR_CELLS);
    return text_cell(text_cell(out, error_code_name(error->code)), error->message);
}

static char *hertz_cell(char *out, double hertz) {
    return comma(isfinite(hertz) ? put_measured_hertz(out, hertz) : out);
}

/* These stand behind the error's, so that the columns of version 0.1 keep their places. */
static char *later_source_cells(char *out, const doa_answer *answer, uint32_t rank) {
    const doa_source *source = &answer->result.sources[rank];
    out = number_cell(out, answer_source(answer, rank).compass.altitude_deg, ANGLE_DECIMALS);
    out = hertz_cell(hertz_cell(out, source->frequency_hz), source->bandwidth_hz);
    return comma(source->band >= 0 ? decimal_unsigned(out, (uint64_t)source->band) : out);
}

static char *track_cells(char *out, const doa_track *track) {
    out = direction_cells(comma(decimal_unsigned(out, track->id)), track->sighting);
    out = number_cell(out, track->sighting.compass.altitude_deg, ANGLE_DECIMALS);
    out = number_cell(out, track->azimuth_sigma_deg, ANGLE_DECIMALS);
    out = number_cell(out, track->elevation_sigma_deg, ANGLE_DECIMALS);
    out = number_cell(out, track->azimuth_rate_dps, ANGLE_DECIMALS);
    out = number_cell(out, track->elevation_rate_dps, ANGLE_DECIMALS);
    out = number_cell(out, track->age_s, SECOND_DECIMALS);
    out = put(out, track->coasting ? "true," : "false,");
    return comma(decimal_unsigned(out, track->alias_count));
}

static char *put_row(char *out, const doa_answer *answer, uint32_t rank, const doa_track *track) {
    bool has_source = rank != NO_SOURCE;
    out = frame_cells(out, answer);
    out = has_source ? source_cells(out, answer, rank) : empty_cells(out, SOURCE_CELLS);
    out = error_cells(out, &answer->error);
    out = has_source ? later_source_cells(out, answer, rank) : empty_cells(out, LATER_SOURCE_CELLS);
    return end_row(track != NULL ? track_cells(out, track) : empty_cells(out, TRACK_CELLS));
}

static const doa_track *track_of_source(const doa_result *result, uint32_t rank) {
    for (uint32_t i = 0; i < result->track_count; i++) {
        if (result->tracks[i].id == result_track_of(result, rank)) {
            return &result->tracks[i];
        }
    }
    return NULL;
}

static char *result_rows(char *out, const doa_answer *answer) {
    const doa_result *result = &answer->result;
    for (uint32_t rank = 0; rank < result->source_count; rank++) {
        out = put_row(out, answer, rank, track_of_source(result, rank));
    }
    for (uint32_t i = 0; i < result->track_count; i++) {
        if (result->tracks[i].coasting) {
            out = put_row(out, answer, NO_SOURCE, &result->tracks[i]);
        }
    }
    return out;
}

size_t answer_write_csv(const doa_answer *answer, char out[ANSWER_CSV_MAX_BYTES]) {
    char *end = answer->error.code == ERROR_NONE ? result_rows(out, answer) : out;
    return (size_t)((end > out ? end : put_row(out, answer, NO_SOURCE, NULL)) - out);
}
