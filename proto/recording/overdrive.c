#include "proto/recording/overdrive.h"

#include <inttypes.h>
#include <stdio.h>

/* After about a minute of a KrakenSDR's clean frames, clipping is news again. */
enum { FORGET_AFTER_FRAMES = 128, FLAG_BITS = 32 };

void overdrive_add(overdrive *self, uint32_t channels, const recording_options *options) {
    self->frames += channels != 0;
    self->clean_frames_in_a_row = channels != 0 ? 0 : self->clean_frames_in_a_row + 1;
    if (self->clean_frames_in_a_row == FORGET_AFTER_FRAMES) {
        self->told = 0;
    }
    if ((channels & ~self->told) == 0) {
        return;
    }
    self->told |= channels;
    char list[FLAG_BITS * sizeof ", 31"] = "";
    for (int channel = 0, used = 0; channel < FLAG_BITS; channel++) {
        if (channels >> channel & 1) {
            used += snprintf(list + used, sizeof list - used, "%s%d", used ? ", " : "", channel);
        }
    }
    recording_note(options, "overdrive on channel %s, which bends bearings; lower the gain", list);
}

void overdrive_sum_up(const overdrive *self, uint64_t all_frames,
                      const recording_options *options) {
    if (self->frames > 0) {
        recording_note(options, "%" PRIu64 " of %" PRIu64 " frames were overdriven", self->frames,
                       all_frames);
    }
}
