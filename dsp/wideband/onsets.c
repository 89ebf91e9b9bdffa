#include "dsp/wideband/onsets.h"

#include "core/sort.h"

/* A bin's floor is the lower quartile of its power, and a steady signal's mean is at most 3.5 times
 * that. A frame has onsets if a share of its bins is far above this, and then so has any bin above.
 */
#define TRANSIENT_OVER_FLOOR 4.0F
#define FLOOR_SCATTER 3.5F /* over the root of the windows */
#define LEAST_TRANSIENT_SHARE 0.08F
/* An onset has this many times the power of the window before it, and of the floor. */
#define ONSET_RISE 4.0F
#define ONSET_OVER_FLOOR 10.0F
/* A pulse's end lies in this many windows, which have less than this share of its peak. */
enum { LONGEST_DRY_TAIL = 2 };
#define TAIL_SHARE 0.25F
/* A room rings in the other bins too, so nothing is believed there 30 dB under its talkers. */
#define REVERBERATION_SHARE 1e-3

/* Writes the power of each of a bin's windows. Returns the floor if the bin comes and goes, or 0.
 */
static float measure_bin(const onset_list *self, int bin, float over_floor) {
    int windows = self->batch.band.windows;
    float sum = 0;
    for (int window = 0; window < windows; window++) {
        float power = 0;
        for (int element = 0; element < self->band->model.elements; element++) {
            power += complex_power(onsets_value(self, bin, element, window));
        }
        self->powers[window] = self->sorted[window] = power;
        sum += power;
    }
    float most_floor = sum / (float)windows / over_floor;
    int below = 0;
    for (int window = 0; window < windows; window++) {
        below += self->powers[window] < most_floor;
    }
    if (below <= windows / 4) {
        return 0;
    }
    sort_floats(self->sorted, windows);
    return at_least(self->sorted[windows / 4], 1e-6F * most_floor);
}

/* Also writes each window's level: its power over the floor, in the mean of the bins that come and
 * go. */
static bool has_onsets(const onset_list *self) {
    int windows = self->batch.band.windows;
    float surely = TRANSIENT_OVER_FLOOR * (1 + FLOOR_SCATTER * reciprocal_root((float)windows));
    float transient = 0;
    memset(self->levels, 0, sizeof *self->levels * windows);
    for (int bin = 0; bin < self->band->request.bins; bin++) {
        float floor = measure_bin(self, bin, surely);
        transient += floor > 0;
        for (int window = 0; floor > 0 && window < windows; window++) {
            self->levels[window] +=
                (self->powers[window] / floor - self->levels[window]) / transient;
        }
    }
    return transient > LEAST_TRANSIENT_SHARE * (float)self->band->request.bins;
}

/* Whether the loud stretches ring on, as in a room, or fill the frame. Pulses in the open end at
 * once. */
static bool rings_on(const onset_list *self) {
    int windows = self->batch.band.windows;
    int loud = 0;
    int tail = 0;
    float peak = 0;
    for (int window = 0; window < windows && tail <= LONGEST_DRY_TAIL; window++) {
        float level = self->levels[window];
        bool is_loud = level > TRANSIENT_OVER_FLOOR;
        loud += is_loud;
        peak = is_loud ? at_least(level, peak) : 0;
        tail = is_loud && level < TAIL_SHARE * peak ? tail + 1 : 0;
    }
    return tail > LONGEST_DRY_TAIL || 2 * loud > windows;
}

/* Keeps every `stride`th onset, and doubles the stride whenever the list is full. */
static void list_onsets(onset_list *self) {
    int stride = 1;
    int seen = 0;
    for (int bin = 0; bin < self->band->request.bins; bin++) {
        float floor = measure_bin(self, bin, TRANSIENT_OVER_FLOOR);
        for (int window = 1; floor > 0 && window < self->batch.band.windows; window++) {
            float power = self->powers[window];
            if (power < ONSET_RISE * self->powers[window - 1] || power < ONSET_OVER_FLOOR * floor ||
                seen++ % stride != 0) {
                continue;
            }
            self->onsets[self->count++] =
                (onset){.bin = bin, .window = window, .power = power, .mixture = 1};
            for (int i = 0; self->count == self->most && i < self->most / 2; i++) {
                self->onsets[i] = self->onsets[2 * i];
            }
            stride *= self->count == self->most ? 2 : 1;
            self->count /= self->count == self->most ? 2 : 1;
        }
    }
}

void onsets_find(onset_list *self) {
    if (has_onsets(self)) {
        self->rings_on = rings_on(self);
        list_onsets(self);
    }
}

double onsets_claim_bins(const onset_list *self) {
    band_state *band = self->band;
    double power = 0;
    for (int bin = 0; bin < band->request.bins; bin++) {
        float floor = measure_bin(self, bin, TRANSIENT_OVER_FLOOR);
        for (int window = 0; floor > 0 && window < self->batch.band.windows; window++) {
            power += (double)self->powers[window] / band->model.elements;
        }
        if (self->rings_on && floor > 0) {
            band->members[bin] = BIN_CLOSED;
            band->closed_noise += (double)floor * self->batch.band.windows / band->model.elements;
        }
    }
    band->least_steady_power = self->rings_on ? REVERBERATION_SHARE * power : 0;
    return power;
}
