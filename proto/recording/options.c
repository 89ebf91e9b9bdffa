#include "proto/recording/options.h"

#include "proto/recording/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* A second of a fast receiver is more than anyone wants in a frame. */
enum { DEFAULT_FRAME_MAX_BYTES = 32 << 20 };

void recording_note(const recording_options *options, const char *format, ...) {
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (options->note) {
        options->note("%s: %s", options->name, text);
    }
}

uint64_t recording_default_length(const recording_options *options, const doa_frame *frame) {
    double bytes = fmin(DEFAULT_FRAME_MAX_BYTES, (double)options->max_frame_bytes);
    double rate_hz = options->sample_rate_hz != 0 ? options->sample_rate_hz : frame->sample_rate_hz;
    double second = rate_hz >= 1 ? rate_hz : INFINITY;
    return (uint64_t)fmax(1, fmin(second, bytes / (double)frame_snapshot_bytes(frame)));
}

void recording_note_spare(const recording_options *options, uint64_t snapshots) {
    if (snapshots > 0) {
        recording_note(options, "leaving out %" PRIu64 " snapshots that fill no whole frame",
                       snapshots);
    }
}
