#include "proto/binary.h"

#include <string.h>

typedef struct {
    doad_result_header header;
    doad_result_tail tail; /* zeros in the short form */
    bool is_long;
    const uint8_t *next;
} binary_reader;

static doa_direction from_wire(doad_direction direction) {
    return (doa_direction){direction.azimuth_deg, direction.elevation_deg};
}

static doa_sighting sighting_of(doad_direction direction, doad_bearing compass) {
    return (doa_sighting){from_wire(direction), {compass.bearing_deg, compass.altitude_deg}};
}

static bool sizes_add_up(const binary_reader *self) {
    const doad_result_header *header = &self->header;
    const doad_result_tail *tail = &self->tail;
    uint64_t aliases = (uint64_t)header->alias_count + tail->track_alias_count;
    uint64_t bytes = header->header_bytes + (uint64_t)header->source_count * header->source_bytes +
                     aliases * header->alias_bytes +
                     (uint64_t)tail->track_count * tail->track_bytes;
    return header->header_bytes >= sizeof *header && header->source_bytes >= sizeof(doad_source) &&
           header->alias_bytes >= sizeof(doad_direction) && header->source_count <= MAX_SOURCES &&
           header->alias_count <= MAX_ALIASES &&
           tail->track_count <= (tail->tracking ? MAX_TRACKS : 0) &&
           tail->track_alias_count <= MAX_TRACK_ALIASES &&
           (!tail->tracking || tail->track_bytes >= sizeof(doad_track)) && bytes <= header->bytes;
}

static bool read_header(binary_reader *self, size_t bytes, doa_error *error) {
    doad_result_header *header = &self->header;
    if (bytes < sizeof *header) {
        return error_set(error, ERROR_TRUNCATED, "a binary result is cut short at %zu bytes",
                         bytes);
    }
    memcpy(header, self->next, sizeof *header);
    if (memcmp(header->magic, DOAD_RESULT_MAGIC, sizeof header->magic) != 0) {
        return error_set(error, ERROR_BAD_HEADER, "a binary result does not start with DOAR");
    }
    if (header->version != DOAD_RESULT_VERSION) {
        return error_set(error, ERROR_BAD_HEADER, "a binary result has version %u, not %d",
                         header->version, DOAD_RESULT_VERSION);
    }
    if (header->bytes > bytes) {
        return error_set(error, ERROR_TRUNCATED, "a binary result of %u bytes is cut short at %zu",
                         header->bytes, bytes);
    }
    self->is_long = header->header_bytes >= sizeof *header + sizeof self->tail &&
                    header->header_bytes <= header->bytes &&
                    header->source_bytes >= sizeof(doad_source) + sizeof(doad_source_tail) &&
                    header->alias_bytes >= sizeof(doad_long_alias);
    if (self->is_long) {
        memcpy(&self->tail, self->next + sizeof *header, sizeof self->tail);
    }
    if (!sizes_add_up(self)) {
        return error_set(error, ERROR_BAD_HEADER, "a binary result's sizes do not add up");
    }
    self->next += header->header_bytes;
    return true;
}

/* `listed` counts the aliases that have an owner, so that none is printed twice. */
static bool claim_aliases(uint64_t *listed, uint32_t first, uint32_t count, uint32_t total,
                          doa_error *error) {
    *listed += count;
    return (*listed <= total && first <= total - count) ||
           error_set(error, ERROR_BAD_HEADER, "a binary result names aliases that are not there");
}

static doa_sighting read_alias(binary_reader *self) {
    doad_long_alias alias = {0};
    memcpy(&alias, self->next, self->is_long ? sizeof alias : sizeof alias.direction);
    self->next += self->header.alias_bytes;
    return sighting_of(alias.direction, alias.compass);
}

static bool read_sources(binary_reader *self, stored_answer *out, doa_error *error) {
    const doad_result_header *header = &self->header;
    uint64_t listed = 0;
    for (uint32_t i = 0; i < header->source_count; i++, self->next += header->source_bytes) {
        doad_source source;
        doad_source_tail tail = {.frequency_hz = NAN, .bandwidth_hz = NAN, .band = NO_BAND};
        memcpy(&source, self->next, sizeof source);
        if (self->is_long) {
            memcpy(&tail, self->next + sizeof source, sizeof tail);
        }
        if (!claim_aliases(&listed, source.first_alias, source.alias_count, header->alias_count,
                           error)) {
            return false;
        }
        out->sources[i] = (doa_source){.direction = from_wire(source.direction),
                                       .azimuth_sigma_deg = source.azimuth_sigma_deg,
                                       .elevation_sigma_deg = source.elevation_sigma_deg,
                                       .snr_db = source.snr_db,
                                       .peak_db = source.peak_db,
                                       .first_alias = source.first_alias,
                                       .alias_count = source.alias_count,
                                       .frequency_hz = tail.frequency_hz,
                                       .bandwidth_hz = tail.bandwidth_hz,
                                       .band = tail.band};
        out->source_bearings[i] = sighting_of(source.direction, tail.compass).compass;
        out->source_tracks[i] = tail.track;
    }
    for (uint32_t i = 0; i < header->alias_count; i++) {
        doa_sighting alias = read_alias(self);
        out->aliases[i] = alias.direction;
        out->alias_bearings[i] = alias.compass;
    }
    return true;
}

static bool read_tracks(binary_reader *self, stored_answer *out, doa_error *error) {
    const doad_result_tail *tail = &self->tail;
    uint64_t listed = 0;
    for (uint32_t i = 0; i < tail->track_count; i++, self->next += tail->track_bytes) {
        doad_track track;
        memcpy(&track, self->next, sizeof track);
        if (!claim_aliases(&listed, track.first_alias, track.alias_count, tail->track_alias_count,
                           error)) {
            return false;
        }
        out->tracks[i] = (doa_track){.id = track.id,
                                     .sighting = sighting_of(track.direction, track.compass),
                                     .azimuth_sigma_deg = track.azimuth_sigma_deg,
                                     .elevation_sigma_deg = track.elevation_sigma_deg,
                                     .azimuth_rate_dps = track.azimuth_rate_dps,
                                     .elevation_rate_dps = track.elevation_rate_dps,
                                     .age_s = track.age_s,
                                     .frequency_hz = track.frequency_hz,
                                     .first_alias = track.first_alias,
                                     .alias_count = track.alias_count,
                                     .coasting = track.coasting != 0};
    }
    for (uint32_t i = 0; i < tail->track_alias_count; i++) {
        out->track_aliases[i] = read_alias(self);
    }
    return true;
}

size_t answer_read_binary(const void *data, size_t bytes, stored_answer *out, doa_error *error) {
    binary_reader self = {.next = data};
    if (!read_header(&self, bytes, error) || !read_sources(&self, out, error) ||
        !read_tracks(&self, out, error)) {
        return 0;
    }
    const doad_result_header *header = &self.header;
    out->answer = (doa_answer){
        .frame = {.array_id = header->array_id,
                  .sequence = header->sequence,
                  .time_ns = header->time_ns,
                  .tag = header->tag},
        .has_header = true,
        .index = header->index,
        .frequency_hz = header->frequency_hz,
        .heading_deg = header->heading_deg,
        .result = {.noise_db = header->noise_db,
                   .source_count = header->source_count,
                   .sources = out->sources,
                   .aliases = out->aliases,
                   .source_bearings = self.is_long ? out->source_bearings : NULL,
                   .alias_bearings = self.is_long ? out->alias_bearings : NULL,
                   .track_count = self.tail.track_count,
                   .tracks = self.tail.tracking ? out->tracks : NULL,
                   .track_aliases = out->track_aliases,
                   .source_tracks = self.tail.tracking ? out->source_tracks : NULL},
    };
    return header->bytes;
}
