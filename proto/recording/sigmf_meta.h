/* What a SigMF recording's metadata says of its dataset, the `spatial` extension included. */
#ifndef PROTO_RECORDING_SIGMF_META_H
#define PROTO_RECORDING_SIGMF_META_H

#include "proto/recording/sample_file.h"

#include <cjson/cJSON.h>

enum { SIGMF_MAX_CHANNELS = 4096 };

typedef struct {
    stretch samples;       /* whose length may be 0 */
    uint64_t offset;       /* in the dataset's bytes */
    uint64_t global_index; /* of its first sample, on the receiver's own count */
    bool states_global_index;
    double phase_offset_deg;
} sigmf_capture;

typedef struct {
    stored_format format;
    uint32_t channels;
    double channel_index; /* the element of its first channel, or NaN */
    bool has_phase_offsets;
    uint64_t dropped_snapshots;
    size_t capture_count;
    sigmf_capture *captures; /* for the caller to free, whether or not parsing succeeds */
} sigmf_meta;

bool sigmf_meta_parse(const cJSON *json, uint64_t dataset_bytes, sigmf_meta *self,
                      doa_error *error);
/* Refuses a `global` or `collection` object that needs an extension which is not read here. */
bool sigmf_check_extensions(const cJSON *object, doa_error *error);

#endif
