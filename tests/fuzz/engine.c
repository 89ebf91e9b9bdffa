/* Whatever well-formed frames say, each gets an error or a result that is JSON and in range. */
#include "engine/from_config.h"
#include "proto/frames.h"
#include "proto/json.h"

#include <assert.h>
#include <cjson/cJSON.h>
#include <math.h>
#include <string.h>

#define TEXT(...) #__VA_ARGS__

/* clang-format off */
static const char CONFIG[] = TEXT({"backend": "cpu", "threads": 1, "arrays": [
    {"id": 0, "geometry": {"type": "ula", "elements": 4, "spacing_m": 0.5}},
    {"id": 1, "geometry": {"type": "ula", "elements": 4, "spacing_m": 1},
     "smoothing": 3, "forward_backward": true, "sources": 2},
    {"id": 2, "geometry": {"type": "ura", "columns": 2, "rows": 2, "spacing_m": 0.5},
     "scan": {"azimuth_deg": [-20, 40], "elevation_deg": [0, 1]}, "averaging": 0.5},
    {"id": 3, "geometry": {"type": "uca", "elements": 3, "radius_m": 0.3, "clockwise": true},
     "scan": {"elevation_deg": 0}, "channels": [3, 0, 1], "remove_dc": true, "heading_deg": 10},
    {"id": 4, "geometry": {"type": "ula", "elements": 4, "spacing_m": 400}, "averaging": 0.5,
     "max_sources": 3, "frequency_hz": 2e5, "wideband": {"band_hz": [1e5, 3.5e5], "fft_size": 16}},
    {"id": 5, "geometry": {"type": "ula", "elements": 4, "spacing_m": 400}, "max_sources": 3,
     "frequency_hz": 2e5, "wideband": {}},
    {"id": 6, "geometry": {"type": "ula", "elements": 4, "spacing_m": 400}, "sources": 2,
     "frequency_hz": 2e5, "wideband": {"offset_hz": [[0, 1e5], [5e4, 2e5]]}}]});
/* clang-format on */

static doa_config *config;
static engine *estimating;

typedef struct {
    frame_reader reader;
    size_t unanswered;
} run;

static size_t take(void *context, doa_answer *batch, engine_room room) {
    run *self = context;
    size_t count = 0;
    while (count < room.frames && frame_reader_next(&self->reader, &batch[count]))
        count++;
    self->unanswered += count;
    return count;
}

/* The config lists its arrays by id. */
static void check_result(const doa_result *result, uint32_t array_id) {
    assert((int)result->source_count <= result_sources(&config->arrays[array_id].settings));
    for (uint32_t i = 0; i < result->source_count; i++) {
        doa_direction direction = result->sources[i].direction;
        assert(fabs(direction.azimuth_deg) <= 180);
        assert(isnan(direction.elevation_deg) || fabs(direction.elevation_deg) <= 90);
        assert(result->sources[i].first_alias + result->sources[i].alias_count <= MAX_ALIASES);
    }
}

static void deliver(void *context, const doa_answer *batch, size_t count) {
    static char text[ANSWER_JSON_MAX_BYTES];
    ((run *)context)->unanswered -= count;
    for (size_t i = 0; i < count; i++) {
        if (batch[i].error.code == ERROR_NONE)
            check_result(&batch[i].result, batch[i].frame.array_id);
        cJSON *json = cJSON_ParseWithLength(text, answer_write_json(&batch[i], text));
        assert(json);
        cJSON_Delete(json);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    doa_error error;
    if (!estimating) {
        config = config_parse(CONFIG, strlen(CONFIG), "/", &error);
        estimating = config ? engine_from_config(config, &error) : NULL;
        assert(estimating);
    }
    run state = {0};
    frame_reader_feed(&state.reader, data, bytes, false);
    engine_port port = {.take = take, .deliver = deliver, .context = &state};
    bool ok = engine_start(estimating, &port, &error) && engine_join(estimating, &error);
    assert(ok && state.unanswered == 0);
    return 0;
}
