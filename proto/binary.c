#include "proto/binary.h"

#include <string.h>

static doad_direction to_wire(doa_direction direction) {
    double azimuth_deg = direction.azimuth_deg == -180 ? 180 : direction.azimuth_deg;
    return (doad_direction){azimuth_deg, direction.elevation_deg};
}

static doad_bearing bearing_to_wire(doa_bearing bearing) {
    return (doad_bearing){bearing.bearing_deg, bearing.altitude_deg};
}

static uint8_t *write_alias(uint8_t *out, doa_sighting alias, size_t bytes) {
    doad_long_alias fields = {to_wire(alias.direction), bearing_to_wire(alias.compass)};
    return mempcpy(out, &fields, bytes);
}

static bool needs_long_form(const doa_result *result) {
    return result_has_additions(result) ||
           (result->source_count > 0 && !isnan(result->sources->frequency_hz));
}

static uint8_t *write_source_tail(const doa_answer *answer, uint32_t rank, uint8_t *out) {
    const doa_source *source = &answer->result.sources[rank];
    doad_source_tail tail = {bearing_to_wire(answer_source(answer, rank).compass),
                             source->frequency_hz, source->bandwidth_hz, source->band,
                             result_track_of(&answer->result, rank)};
    return mempcpy(out, &tail, sizeof tail);
}

/* Writes the sources and their aliases, counts those in the header, and returns their end. */
static uint8_t *write_sources(const doa_answer *answer, doad_result_header *header, uint8_t *out) {
    const doa_result *result = &answer->result;
    uint8_t *aliases = out + result->source_count * header->source_bytes;
    for (uint32_t i = 0; i < result->source_count; i++) {
        const doa_source *source = &result->sources[i];
        doad_source fields = {
            .direction = to_wire(source->direction),
            .azimuth_sigma_deg = source->azimuth_sigma_deg,
            .elevation_sigma_deg = source->elevation_sigma_deg,
            .snr_db = source->snr_db,
            .peak_db = source->peak_db,
            .first_alias = header->alias_count,
            .alias_count = source->alias_count,
        };
        out = mempcpy(out, &fields, sizeof fields);
        if (header->source_bytes > sizeof fields) {
            out = write_source_tail(answer, i, out);
        }
        for (uint32_t k = 0; k < source->alias_count; k++) {
            aliases = write_alias(aliases, answer_alias(answer, source->first_alias + k),
                                  header->alias_bytes);
        }
        header->alias_count += source->alias_count;
    }
    return aliases;
}

static uint8_t *write_tracks(const doa_result *result, doad_result_tail *tail, uint8_t *out) {
    *tail = (doad_result_tail){.track_bytes = sizeof(doad_track),
                               .tracking = result->tracks != NULL,
                               .track_count = result->track_count};
    uint8_t *aliases = out + result->track_count * sizeof(doad_track);
    for (uint32_t i = 0; result->tracks != NULL && i < result->track_count; i++) {
        const doa_track *track = &result->tracks[i];
        doad_track fields = {
            .id = track->id,
            .direction = to_wire(track->sighting.direction),
            .compass = bearing_to_wire(track->sighting.compass),
            .azimuth_sigma_deg = track->azimuth_sigma_deg,
            .elevation_sigma_deg = track->elevation_sigma_deg,
            .azimuth_rate_dps = track->azimuth_rate_dps,
            .elevation_rate_dps = track->elevation_rate_dps,
            .age_s = track->age_s,
            .frequency_hz = track->frequency_hz,
            .first_alias = tail->track_alias_count,
            .alias_count = (uint16_t)track->alias_count,
            .coasting = track->coasting,
        };
        out = mempcpy(out, &fields, sizeof fields);
        for (uint32_t k = 0; k < track->alias_count; k++) {
            aliases = write_alias(aliases, result->track_aliases[track->first_alias + k],
                                  sizeof(doad_long_alias));
        }
        tail->track_alias_count += track->alias_count;
    }
    return aliases;
}

size_t answer_write_binary(const doa_answer *answer, uint8_t out[ANSWER_BINARY_MAX_BYTES]) {
    bool is_long = needs_long_form(&answer->result);
    doad_result_header header = {
        .magic = DOAD_RESULT_MAGIC,
        .sequence = answer->frame.sequence,
        .version = DOAD_RESULT_VERSION,
        .header_bytes = sizeof header + (is_long ? sizeof(doad_result_tail) : 0),
        .source_bytes = sizeof(doad_source) + (is_long ? sizeof(doad_source_tail) : 0),
        .alias_bytes = is_long ? sizeof(doad_long_alias) : sizeof(doad_direction),
        .index = answer->index,
        .time_ns = answer->frame.time_ns,
        .tag = answer->frame.tag,
        .frequency_hz = answer->frequency_hz,
        .heading_deg = answer->heading_deg,
        .array_id = answer->frame.array_id,
        .noise_db = answer->result.noise_db,
        .source_count = answer->result.source_count,
    };
    uint8_t *end = write_sources(answer, &header, out + header.header_bytes);
    if (is_long) {
        doad_result_tail tail;
        end = write_tracks(&answer->result, &tail, end);
        memcpy(out + sizeof header, &tail, sizeof tail);
    }
    header.bytes = (uint32_t)(end - out);
    memcpy(out, &header, sizeof header);
    return header.bytes;
}
