#include "proto/binary.h"

#include <string.h>

static doad_direction to_wire(doa_direction direction) {
    double azimuth_deg = direction.azimuth_deg == -180 ? 180 : direction.azimuth_deg;
    return (doad_direction){azimuth_deg, direction.elevation_deg};
}

static doa_direction from_wire(doad_direction direction) {
    return (doa_direction){direction.azimuth_deg, direction.elevation_deg};
}

/* Returns how many aliases it wrote behind the sources. */
static uint32_t write_lists(const doa_result *result, uint8_t *out) {
    uint8_t *aliases = out + result->source_count * sizeof(doad_source);
    uint32_t alias_count = 0;
    for (uint32_t i = 0; i < result->source_count; i++) {
        const doa_source *source = &result->sources[i];
        doad_source fields = {
            .direction = to_wire(source->direction),
            .azimuth_sigma_deg = source->azimuth_sigma_deg,
            .elevation_sigma_deg = source->elevation_sigma_deg,
            .snr_db = source->snr_db,
            .peak_db = source->peak_db,
            .first_alias = alias_count,
            .alias_count = source->alias_count,
        };
        out = mempcpy(out, &fields, sizeof fields);
        for (uint32_t k = 0; k < source->alias_count; k++) {
            doad_direction alias = to_wire(result->aliases[source->first_alias + k]);
            aliases = mempcpy(aliases, &alias, sizeof alias);
        }
        alias_count += source->alias_count;
    }
    return alias_count;
}

static uint64_t lists_bytes(const doad_result_header *header) {
    return (uint64_t)header->source_count * header->source_bytes +
           (uint64_t)header->alias_count * header->alias_bytes;
}

size_t answer_write_binary(const doa_answer *answer, uint8_t out[ANSWER_BINARY_MAX_BYTES]) {
    doad_result_header header = {
        .magic = DOAD_RESULT_MAGIC,
        .sequence = answer->frame.sequence,
        .version = DOAD_RESULT_VERSION,
        .header_bytes = sizeof header,
        .source_bytes = sizeof(doad_source),
        .alias_bytes = sizeof(doad_direction),
        .index = answer->index,
        .time_ns = answer->frame.time_ns,
        .tag = answer->frame.tag,
        .frequency_hz = answer->frequency_hz,
        .heading_deg = answer->heading_deg,
        .array_id = answer->frame.array_id,
        .noise_db = answer->result.noise_db,
        .source_count = answer->result.source_count,
        .alias_count = write_lists(&answer->result, out + sizeof header),
    };
    header.bytes = (uint32_t)(sizeof header + lists_bytes(&header));
    memcpy(out, &header, sizeof header);
    return header.bytes;
}

static bool read_header(const void *data, size_t bytes, doad_result_header *header,
                        doa_error *error) {
    if (bytes < sizeof *header)
        return error_set(error, ERROR_TRUNCATED, "a binary result is cut short at %zu bytes",
                         bytes);
    memcpy(header, data, sizeof *header);
    if (memcmp(header->magic, DOAD_RESULT_MAGIC, sizeof header->magic) != 0)
        return error_set(error, ERROR_BAD_HEADER, "a binary result does not start with DOAR");
    if (header->version != DOAD_RESULT_VERSION)
        return error_set(error, ERROR_BAD_HEADER, "a binary result has version %u, not %d",
                         header->version, DOAD_RESULT_VERSION);
    if (header->bytes > bytes)
        return error_set(error, ERROR_TRUNCATED, "a binary result of %u bytes is cut short at %zu",
                         header->bytes, bytes);
    if (header->header_bytes < sizeof *header || header->source_bytes < sizeof(doad_source) ||
        header->alias_bytes < sizeof(doad_direction) || header->source_count > MAX_SOURCES ||
        header->alias_count > MAX_ALIASES ||
        header->header_bytes + lists_bytes(header) > header->bytes)
        return error_set(error, ERROR_BAD_HEADER, "a binary result's sizes do not add up");
    return true;
}

static bool read_lists(const doad_result_header *header, const uint8_t *next, stored_answer *out,
                       doa_error *error) {
    uint64_t listed = 0;
    for (uint32_t i = 0; i < header->source_count; i++, next += header->source_bytes) {
        doad_source source;
        memcpy(&source, next, sizeof source);
        listed += source.alias_count;
        if (listed > header->alias_count ||
            source.first_alias > header->alias_count - source.alias_count)
            return error_set(error, ERROR_BAD_HEADER, "a source names aliases that are not there");
        out->sources[i] = (doa_source){from_wire(source.direction),
                                       source.azimuth_sigma_deg,
                                       source.elevation_sigma_deg,
                                       source.snr_db,
                                       source.peak_db,
                                       source.first_alias,
                                       source.alias_count};
    }
    for (uint32_t i = 0; i < header->alias_count; i++, next += header->alias_bytes) {
        doad_direction alias;
        memcpy(&alias, next, sizeof alias);
        out->aliases[i] = from_wire(alias);
    }
    return true;
}

size_t answer_read_binary(const void *data, size_t bytes, stored_answer *out, doa_error *error) {
    doad_result_header header = {0};
    if (!read_header(data, bytes, &header, error) ||
        !read_lists(&header, (const uint8_t *)data + header.header_bytes, out, error))
        return 0;
    out->answer = (doa_answer){
        .frame = {.array_id = header.array_id,
                  .sequence = header.sequence,
                  .time_ns = header.time_ns,
                  .tag = header.tag},
        .has_header = true,
        .index = header.index,
        .frequency_hz = header.frequency_hz,
        .heading_deg = header.heading_deg,
        .result = {.noise_db = header.noise_db,
                   .source_count = header.source_count,
                   .sources = out->sources,
                   .aliases = out->aliases},
    };
    return header.bytes;
}
