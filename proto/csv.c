/* Every cell is written with a comma behind it; ending a row takes the last back. */
#include "proto/csv.h"

#include "proto/text.h"

const char ANSWER_CSV_HEADER[] =
    "array,sequence,time_ns,tag,frequency_hz,noise_db,source,azimuth_deg,elevation_deg,bearing_deg,"
    "azimuth_sigma_deg,elevation_sigma_deg,snr_db,peak_db,aliases,code,error\n";

enum { LEVEL_CELLS = 2, SOURCE_CELLS = 9, ERROR_CELLS = 2 };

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

static char *source_cells(char *out, const doa_answer *answer, uint32_t rank) {
    const doa_source *source = &answer->result.sources[rank];
    double azimuth_deg = source->direction.azimuth_deg, heading_deg = answer->heading_deg;
    out = comma(decimal_unsigned(out, rank));
    out = comma(is_known(azimuth_deg) ? put_azimuth(out, azimuth_deg) : out);
    out = number_cell(out, source->direction.elevation_deg, ANGLE_DECIMALS);
    bool has_bearing = is_known(azimuth_deg) && is_known(heading_deg);
    out = comma(has_bearing ? put_bearing(out, heading_deg, azimuth_deg) : out);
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

size_t answer_write_csv(const doa_answer *answer, char out[ANSWER_CSV_MAX_BYTES]) {
    uint32_t sources = answer->error.code == ERROR_NONE ? answer->result.source_count : 0;
    char *end = out;
    for (uint32_t row = 0; row == 0 || row < sources; row++) {
        end = frame_cells(end, answer);
        end = row < sources ? source_cells(end, answer, row) : empty_cells(end, SOURCE_CELLS);
        end = end_row(error_cells(end, &answer->error));
    }
    return (size_t)(end - out);
}
