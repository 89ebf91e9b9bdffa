/* Every value is written with a comma behind it; closing a list or an object takes the last back.
 */
#include "proto/json.h"

#include "proto/text.h"

#define KEY(out, name) put(out, "\"" name "\":")

static inline char *close_with(char *out, char bracket) {
    out -= out[-1] == ',';
    *out = bracket;
    return out + 1;
}

static inline char *put_number(char *out, const char *key, double value, unsigned decimals) {
    if (!is_known(value))
        return out;
    return comma(put_rounded(put(out, key), value, decimals));
}

static inline char *put_sighting(char *out, doa_sighting seen) {
    if (is_known(seen.direction.azimuth_deg)) {
        out = comma(put_azimuth(KEY(out, "azimuth_deg"), seen.direction.azimuth_deg));
    }
    if (is_known(seen.compass.bearing_deg)) {
        out = comma(put_bearing(KEY(out, "bearing_deg"), seen.compass.bearing_deg));
    }
    out = put_number(out, "\"elevation_deg\":", seen.direction.elevation_deg, ANGLE_DECIMALS);
    return put_number(out, "\"altitude_deg\":", seen.compass.altitude_deg, ANGLE_DECIMALS);
}

static inline char *put_sigmas(char *out, float azimuth_deg, float elevation_deg) {
    out = put_number(out, "\"azimuth_sigma_deg\":", azimuth_deg, ANGLE_DECIMALS);
    return put_number(out, "\"elevation_sigma_deg\":", elevation_deg, ANGLE_DECIMALS);
}

static char *put_alias(char *out, doa_sighting alias) {
    return comma(close_with(put_sighting(put(out, "{"), alias), '}'));
}

static inline char *put_measured(char *out, const char *key, double hertz) {
    return isfinite(hertz) ? comma(put_measured_hertz(put(out, key), hertz)) : out;
}

static char *put_source(char *out, const doa_answer *answer, uint32_t rank) {
    const doa_source *source = &answer->result.sources[rank];
    out = put_sighting(put(out, "{"), answer_source(answer, rank));
    out = put_sigmas(out, source->azimuth_sigma_deg, source->elevation_sigma_deg);
    out = put_number(out, "\"snr_db\":", source->snr_db, LEVEL_DECIMALS);
    out = put_number(out, "\"peak_db\":", source->peak_db, LEVEL_DECIMALS);
    out = put_measured(out, "\"frequency_hz\":", source->frequency_hz);
    out = put_measured(out, "\"bandwidth_hz\":", source->bandwidth_hz);
    if (source->band >= 0) {
        out = comma(decimal_unsigned(KEY(out, "band"), (uint64_t)source->band));
    }
    if (result_track_of(&answer->result, rank) != NO_TRACK) {
        out = comma(decimal_unsigned(KEY(out, "track"), result_track_of(&answer->result, rank)));
    }
    if (source->alias_count > 0) {
        out = put(out, "\"aliases\":[");
        for (uint32_t i = 0; i < source->alias_count; i++) {
            out = put_alias(out, answer_alias(answer, source->first_alias + i));
        }
        out = close_with(out, ']');
    }
    return comma(close_with(out, '}'));
}

static char *put_track(char *out, const doa_result *result, const doa_track *track) {
    out = comma(decimal_unsigned(put(out, "{\"id\":"), track->id));
    out = put_sighting(out, track->sighting);
    out = put_sigmas(out, track->azimuth_sigma_deg, track->elevation_sigma_deg);
    out = put_number(out, "\"azimuth_rate_dps\":", track->azimuth_rate_dps, ANGLE_DECIMALS);
    out = put_number(out, "\"elevation_rate_dps\":", track->elevation_rate_dps, ANGLE_DECIMALS);
    out = put_measured(out, "\"frequency_hz\":", track->frequency_hz);
    out = put_number(out, "\"age_s\":", track->age_s, SECOND_DECIMALS);
    out = track->coasting ? put(out, "\"coasting\":true,") : put(out, "\"coasting\":false,");
    if (track->alias_count > 0) {
        out = put(out, "\"aliases\":[");
        for (uint32_t i = 0; i < track->alias_count; i++) {
            out = put_alias(out, result->track_aliases[track->first_alias + i]);
        }
        out = close_with(out, ']');
    }
    return comma(close_with(out, '}'));
}

static char *put_tracks(char *out, const doa_result *result) {
    out = put(out, ",\"tracks\":[");
    for (uint32_t i = 0; i < result->track_count; i++) {
        out = put_track(out, result, &result->tracks[i]);
    }
    return close_with(out, ']');
}

static char *put_frequency(char *out, double hertz) {
    return isfinite(hertz) ? comma(put_hertz(KEY(out, "frequency_hz"), hertz)) : out;
}

/* The config allows no character in a name that would need escaping. */
static char *put_name(char *out, const char *name) {
    return mempcpy(out, name, strnlen(name, ANSWER_NAME_MAX_BYTES));
}

static char *put_array(char *out, const char *name) {
    return put(put_name(put(out, "\"array\":\""), name), "\",");
}

static char *put_echo(char *out, const doa_frame *frame) {
    out = comma(decimal_unsigned(KEY(out, "sequence"), frame->sequence));
    out = comma(decimal_fixed(KEY(out, "time_ns"), frame->time_ns, 0));
    return comma(decimal_unsigned(KEY(out, "tag"), frame->tag));
}

static char *put_result(char *out, const doa_answer *answer) {
    out = put_array(out, answer->array_name);
    out = comma(decimal_unsigned(KEY(out, "index"), answer->index));
    out = put_frequency(put_echo(out, &answer->frame), answer->frequency_hz);
    out = put_number(out, "\"noise_db\":", answer->result.noise_db, LEVEL_DECIMALS);
    if (is_known(answer->heading_deg)) {
        out = comma(put_bearing(KEY(out, "heading_deg"), answer->heading_deg));
    }
    out = put(out, "\"sources\":[");
    for (uint32_t i = 0; i < answer->result.source_count; i++)
        out = put_source(out, answer, i);
    out = close_with(out, ']');
    return answer->result.tracks != NULL ? put_tracks(out, &answer->result) : out;
}

static char *put_text(char *out, const char *text) {
    *out++ = '"';
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~') {
            out += snprintf(out, sizeof "\\u0000", "\\u%04x", *c);
            continue;
        }
        if (*c == '"' || *c == '\\')
            *out++ = '\\';
        *out++ = (char)*c;
    }
    return put(out, "\",");
}

static char *put_error(char *out, const doa_answer *answer) {
    out = put_text(KEY(out, "error"), answer->error.message);
    out = put_text(KEY(out, "code"), error_code_name(answer->error.code));
    if (!answer->has_header)
        return out;
    if (answer->array_name)
        out = put_array(out, answer->array_name);
    out = comma(decimal_unsigned(KEY(out, "array_id"), answer->frame.array_id));
    return put_echo(out, &answer->frame);
}

size_t answer_write_topic(const doa_answer *answer, char out[ANSWER_TOPIC_MAX_BYTES]) {
    if (answer->error.code != ERROR_NONE)
        return (size_t)(put(out, "error/") - out);
    return (size_t)(put(put_name(put(out, "doa/"), answer->array_name), "/") - out);
}

size_t answer_write_json(const doa_answer *answer, char out[ANSWER_JSON_MAX_BYTES]) {
    char *end = put(out, "{");
    end = answer->error.code == ERROR_NONE ? put_result(end, answer) : put_error(end, answer);
    return (size_t)(close_with(end, '}') - out);
}

size_t spectrum_write_topic(const char *array_name, char out[ANSWER_TOPIC_MAX_BYTES]) {
    return (size_t)(put(put_name(put(out, "spectrum/"), array_name), "/") - out);
}

size_t spectrum_write_axis(const char *name, spectrum_axis axis, char out[AXIS_JSON_MAX_BYTES]) {
    return (size_t)snprintf(out, AXIS_JSON_MAX_BYTES,
                            "\"%s\":{\"from_deg\":%.12g,\"step_deg\":%.12g,\"count\":%u},", name,
                            axis.from_deg, axis.step_deg, axis.count);
}

size_t spectrum_write_axes(const doa_spectrum *spectrum, char out[2 * AXIS_JSON_MAX_BYTES]) {
    size_t bytes = spectrum_write_axis("azimuth", spectrum->azimuth, out);
    return bytes + spectrum_write_axis("elevation", spectrum->elevation, out + bytes);
}

size_t spectrum_write_json(const doa_answer *answer, char out[ANSWER_JSON_MAX_BYTES]) {
    char *end = comma(put_result(put(out, "{"), answer));
    end += spectrum_write_axes(answer->result.spectrum, end);
    return (size_t)(close_with(end, '}') - out);
}
